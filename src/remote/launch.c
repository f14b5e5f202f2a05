/*
 * One script checks the helper, takes it from its input if it is missing, and becomes it. That
 * needs one channel, and works where SFTP is off or a noisy start-up file breaks it.
 */
#include "remote/launch.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "remote/access.h"
#include "remote/helper_binary.h"
#include "remote/script.h"

#define WANTED "\nwanted on "

enum { STRAY_BYTES_MAX = 1 << 20, FIRST_OUTPUT_MS = 2000 };
/* When the program is sent. SEND_NEVER is for extra channels, and does not wait for one. */
enum sending { SEND_IF_MISSING, SEND_ALWAYS, SEND_NEVER };

/*
 * ~/.cache is often a symlink into a group's space, where others can rename what it holds. So the
 * folder is entered first and checked then, and the helper is reached through its descriptor.
 */
static const char launch_script[] =
	"cd && d=.cache/ccsync || exit\n"
	"[ -d $d ] || (umask 077; mkdir -p $d) || exit\n"
	"cd ./$d && exec 3<. || exit\n"
	"[ -O . ] || { echo that folder belongs to another user >&2; exit 1; }\n"
	"chmod go= . 2>/dev/null\n"
	"whole() { [ -O $1 ] && [ -x $1 ] &&\n"
	"[ -n \"$(find $1 -type f -size ${size}c ! -perm -020 ! -perm -002)\" ]; }\n"
	"if $replace || ! whole $name; then (\n"
	"$send || exit\n"
	"t=$name.$run; umask 077; trap 'rm -f $t' EXIT\n"
	"true >$t && chmod 700 $t || exit\n"
	"[ -x $t ] || { echo no program may run from the home folder >&2; exit 1; }\n"
	"printf '\\nwanted on %s\\n' \"$system\"\n"
	"head -c $size >$t && whole $t && mv -f $t $name || exit\n"
	"find . -name 'ccsync-helper-*' -mtime +30 -exec rm -f {} + || true\n"
	") || exit; fi\n"
	"cd && exec /proc/self/fd/3/$name \"$@\"\n";

struct launch {
	struct host *host;
	struct helper_binaries binaries;
	struct file_channel *files;
	char *why_not;
	bool maybe_damaged; /* a copy that was there already did not start */
};

/* Appends all up to and with `end`. False at the end of the input, or after far too much. */
static bool read_until(struct stream *stream, const char *end, struct buf *out, struct error *err)
{
	const size_t start = out->len, len = strlen(end);
	const uint8_t *byte = NULL;

	while (out->len - start < len || memcmp(out->data + out->len - len, end, len) != 0) {
		if (out->len > STRAY_BYTES_MAX)
			return error_set(err, ERROR_FAILED, "look at ~/.bashrc there",
				"%s prints endless text before it runs any command", stream->peer);
		if (!stream_take(stream, 1, &byte, err))
			return false;
		buf_u8(out, *byte);
	}
	return true;
}

/* The greeting and the request for the program are each a line after a line break. */
static bool read_reply(struct stream *stream, struct buf *reply, struct error *err)
{
	reply->len = 0;
	if (!read_until(stream, "\n", reply, err))
		return false;
	return read_until(stream, "\n", reply, err);
}

static void close_channel(struct launch *l)
{
	file_channel_close(l->files);
	l->files = NULL;
}

/* After `err` came from the stream: sets `*reason`. True if only the script has ended. */
static bool read_failure(struct launch *l, char **reason, struct error *err)
{
	struct exec exec = {.channel = l->files->channel,
		.label = l->host->options.label,
		.source = -1,
		.signal_fd = -1};
	const bool ended = err->kind == ERROR_DISCONNECTED && exec_wait(&exec, err);

	free(script_take_header(&exec.result.errors));

	const char *last = exec_last_line(&exec.result.errors), *cause = strrchr(last, ':');
	*reason = last[0] != '\0'
		? xstrndup(cause != NULL && cause[1] == ' ' ? cause + 2 : last, 200)
		: xasprintf("it ended with status %d", exec.result.status);
	process_result_free(&exec.result);
	close_channel(l);
	return ended;
}

static void explain_access(struct launch *l, enum remote_access access)
{
	l->why_not = xstrdup(access == REMOTE_ACCESS_SFTP ? "the account allows nothing else"
			: access == REMOTE_ACCESS_RESTRICTED
			? "the key may run only certain commands"
			: "the shell ended before the helper started");
}

/* The script makes the same choice as helper_binaries_choose. With no choice, it names its system.
 */
static char *make_script(const struct helper_binaries *binaries, enum sending sending)
{
	struct buf script = {0};

	buf_printf(&script, "%s\nsystem=$(uname -sm)\ncase $system in\n", SCRIPT_HEADER("''"));
	for (size_t i = 0; i < binaries->count; i++) {
		const struct helper_binary *binary = &binaries->items[i];

		for (const char *c = binary->system; *c != '\0'; c++)
			buf_u8(&script, *c == ' ' ? '?' : (uint8_t)*c);
		buf_printf(&script, ") name=%s size=%zu ;;\n", binary->name, binary->content.len);
	}
	buf_printf(&script, "*) name=none size=1 ;;\nesac\nrun=%s replace=%s send=%s\n%s",
		tree_new_run().text, sending == SEND_ALWAYS ? "true" : "false",
		sending != SEND_NEVER ? "true" : "false", launch_script);
	return buf_detach(&script);
}

static bool open_channel(struct launch *l, enum sending sending, struct error *err)
{
	char *script = make_script(&l->binaries, sending);
	char *command = script_command(script);
	const struct ssh_request request = {
		.command = command, .tag = l->binaries.tag, .no_wait = sending == SEND_NEVER};
	struct ssh_channel *channel = NULL;
	const bool ok = host_open_channel(l->host, &request, &channel, err) == SSH_OPENED;

	if (ok)
		l->files = file_channel_new(channel, l->host->options.label);
	free(command);
	free(script);
	return ok;
}

/*
 * Silence is a slow start-up file, or an SFTP server that was forced in the script's place and
 * waits for us. A command with no input tells which, on this channel's session if there is no
 * other.
 */
static bool rule_out_silent_server(struct launch *l, enum sending sending, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct pollfd output = {.fd = l->files->stream.in, .events = POLLIN};

	if (host_recall_access(l->host, &access) || poll(&output, 1, FIRST_OUTPUT_MS) != 0)
		return true;
	if (!access_find(l->host, NULL, &access, err)) {
		close_channel(l);
		if (err->kind != ERROR_FAILED || !access_find(l->host, NULL, &access, err))
			return false;
	}
	if (access == REMOTE_ACCESS_SHELL)
		return l->files != NULL || open_channel(l, sending, err);
	close_channel(l);
	explain_access(l, access);
	return true;
}

static bool await_script(struct launch *l, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct buf before = {0};
	char *reason = NULL;
	bool ok = read_until(&l->files->stream, SCRIPT_MARK "\n", &before, err);

	if (ok) {
		before.len -= strlen(SCRIPT_MARK "\n");
		host_note_access(l->host, REMOTE_ACCESS_SHELL, buf_string(&before));
	} else {
		ok = read_failure(l, &reason, err) &&
			access_find(l->host, buf_string(&before), &access, err);
		if (ok)
			explain_access(l, access);
	}
	free(reason);
	buf_free(&before);
	return ok;
}

static bool await_greeting(struct launch *l, struct error *err)
{
	struct stream *stream = &l->files->stream;
	struct buf reply = {0};
	char *reason = NULL;
	bool ok = read_reply(stream, &reply, err);

	l->maybe_damaged = !ok || !text_starts_with(buf_string(&reply), WANTED);
	if (!l->maybe_damaged) {
		const char *system = text_trim(buf_string(&reply) + strlen(WANTED));
		const struct helper_binary *binary = helper_binaries_choose(&l->binaries, system);

		if (binary != NULL) {
			log_verbose("%s: sending the helper (%s)", stream->peer,
				text_size(binary->content.len).text);
			ok = stream_write(stream, binary->content.data, binary->content.len, err) &&
				read_reply(stream, &reply, err);
		} else {
			l->why_not = xasprintf("the helper is not built for %.100s", system);
		}
	}
	if (!ok && (ok = read_failure(l, &reason, err)))
		l->why_not = xasprintf("the helper cannot start from ~/.cache/ccsync (%s)", reason);
	else if (ok && l->why_not == NULL && strcmp(buf_string(&reply), HELPER_GREETING) != 0)
		l->why_not = xstrdup("the helper is of another version than ccsync");
	if (l->why_not != NULL)
		close_channel(l);
	free(reason);
	buf_free(&reply);
	return ok;
}

static bool attempt(struct launch *l, enum sending sending, struct error *err)
{
	free(l->why_not);
	l->why_not = NULL;
	if (!open_channel(l, sending, err))
		return false;
	return l->files->channel->warm ||
		(rule_out_silent_server(l, sending, err) &&
			(l->files == NULL || await_script(l, err)) &&
			(l->files == NULL || await_greeting(l, err)));
}

/* Reading and hashing the program would take longer than all else that a warm command does here. */
static bool take_warm(struct launch *l)
{
	const struct ssh_request request = {.command = "", .tag = l->binaries.tag, .no_wait = true};
	struct ssh_channel *channel = NULL;
	struct error ignored;

	if (host_open_channel(l->host, &request, &channel, &ignored) == SSH_OPENED)
		l->files = file_channel_new(channel, l->host->options.label);
	return l->files != NULL;
}

static bool start(struct launch *l, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;

	if (host_recall_access(l->host, &access) && access != REMOTE_ACCESS_SHELL)
		explain_access(l, access);
	else if (l->binaries.count == 0)
		l->why_not = xstrdup(
			"this ccsync has no helper; to add one, copy prebuilt/ccsync-helper "
			"from its release archive into the folder that holds ccsync");
	else if (!helper_binaries_load(&l->binaries, err))
		l->why_not = xstrdup(err->message);
	else
		return attempt(l, SEND_IF_MISSING, err) &&
			(l->files != NULL || !l->maybe_damaged || attempt(l, SEND_ALWAYS, err));
	return true;
}

static void *open_extra(void *host, struct stream **stream)
{
	struct launch l = {.host = host};
	struct buf before = {0};
	struct error err;

	if (helper_binaries_find(&l.binaries) && !take_warm(&l) &&
		!(helper_binaries_load(&l.binaries, &err) && open_channel(&l, SEND_NEVER, &err) &&
			read_until(&l.files->stream, HELPER_GREETING, &before, &err))) {
		log_verbose("no further channel: %s", err.message);
		close_channel(&l);
	}
	if (l.files != NULL) {
		l.files->helper = helper_open(&l.files->stream);
		*stream = &l.files->stream;
	}
	buf_free(&before);
	helper_binaries_free(&l.binaries);
	return l.files;
}

static void close_extra(void *files)
{
	file_channel_close(files);
}

char *launch_script_for_copy(void)
{
	struct helper_binaries binaries = {0};
	struct error ignored;
	char *script = helper_binaries_find(&binaries) && helper_binaries_load(&binaries, &ignored)
		? make_script(&binaries, SEND_NEVER)
		: NULL;

	helper_binaries_free(&binaries);
	return script;
}

bool launch_helper(
	struct host *host, struct file_channel **files, char **why_not, struct error *err)
{
	struct launch l = {.host = host};
	bool ok = true;

	if (!(helper_binaries_find(&l.binaries) && take_warm(&l)) &&
		(l.why_not = ssh_recall(host->connection, l.binaries.tag)) == NULL) {
		ok = start(&l, err);
		if (ok && l.files == NULL) {
			ssh_note(host->connection, l.binaries.tag, l.why_not);
			log_note("%s: using SFTP alone, as %s; uploads are unverified without "
				 "--checksum",
				host->options.label, l.why_not);
		}
	}
	if (ok && l.files != NULL) {
		l.files->helper = helper_open(&l.files->stream);
		helper_allow_extra_channels(l.files->helper,
			(struct helper_channel_source){
				.open = open_extra, .close = close_extra, .context = host});
	}
	if (ok) {
		*files = l.files;
		*why_not = l.why_not;
	} else {
		file_channel_close(l.files);
		free(l.why_not);
	}
	helper_binaries_free(&l.binaries);
	return ok;
}
