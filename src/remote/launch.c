/*
 * One script checks the helper, takes it from its input if it is missing, and becomes it. That
 * needs one channel, and works where SFTP is off or a noisy start-up file breaks it.
 */
#include "ccsync/remote/launch.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/remote/access.h"
#include "ccsync/remote/program.h"
#include "ccsync/remote/script.h"

#define WANTED "\nwanted on "

enum { STRAY_BYTES_MAX = 1 << 20, FIRST_WORD_MS = 2000 };
/* When the program is sent. A lane never sends it, and does not wait for a channel either. */
enum sending { SEND_IF_MISSING, SEND_ALWAYS, SEND_NEVER };

/*
 * ~/.cache is often a link into a group's space, where others can rename what it holds. So the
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
	"printf '\\nwanted on %s\\n' \"$(uname -sm)\"\n"
	"head -c $size >$t && whole $t && mv -f $t $name || exit\n"
	"find . -name 'ccsync-helper-*' -mtime +30 -exec rm -f {} + || true\n"
	") || exit; fi\n"
	"cd && exec /proc/self/fd/3/$name\n";

struct launch {
	struct remote *remote;
	struct program program;
	struct line *line;
	char *why_not;
	bool doubtful; /* a copy that was there already did not start */
};

/* Appends all up to and with `end`. False at the end of the input, or after far too much. */
static bool read_until(struct stream *stream, const char *end, struct buf *out, struct error *err)
{
	const size_t start = out->len, len = strlen(end);
	const uint8_t *byte = NULL;

	while (out->len - start < len || memcmp(out->data + out->len - len, end, len) != 0) {
		if (out->len > STRAY_BYTES_MAX)
			return error_set(err, ERROR_FAILED, "look at ~/.bashrc there",
				"%s prints without end before any command", stream->peer);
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

static void drop_line(struct launch *l)
{
	line_close(l->line);
	l->line = NULL;
}

/* After `err` came from the stream: true if only the script has ended. Sets `*words` to its last.
 */
static bool hear_end(struct launch *l, char **words, struct error *err)
{
	struct relay relay = {.channel = l->line->channel,
		.label = remote_label(l->remote),
		.source = -1,
		.bell = -1};
	const bool ended = err->kind == ERROR_LINK && relay_run(&relay, err);

	free(script_take_header(&relay.result.errors));

	const char *last = relay_last_line(&relay.result.errors), *cause = strrchr(last, ':');
	*words = last[0] != '\0'
		? xstrndup(cause != NULL && cause[1] == ' ' ? cause + 2 : last, 200)
		: xasprintf("it ended with status %d", relay.result.status);
	process_result_free(&relay.result);
	drop_line(l);
	return ended;
}

static void blame_account(struct launch *l, enum remote_access access)
{
	l->why_not = xstrdup(access == REMOTE_ACCESS_SFTP ? "the account allows nothing else"
			: access == REMOTE_ACCESS_RESTRICTED
			? "the key may run only certain commands"
			: "the shell ended before the helper started");
}

static bool open_line(struct launch *l, enum sending sending, struct error *err)
{
	char *script = xasprintf("%s\nname=%s size=%zu run=%s replace=%s send=%s\n%s",
		SCRIPT_HEADER("''"), l->program.name, l->program.content.len, tree_new_run().text,
		sending == SEND_ALWAYS ? "true" : "false", sending != SEND_NEVER ? "true" : "false",
		launch_script);
	char *command = script_command(script);
	const struct ssh_request request = {
		.command = command, .tag = l->program.tag, .no_wait = sending == SEND_NEVER};
	struct ssh_channel *channel = NULL;
	const bool ok = remote_borrow(l->remote, &request, &channel, err) == SSH_OPENED;

	if (ok)
		l->line = line_new(channel, remote_label(l->remote));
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
	struct pollfd output = {l->line->stream.in, POLLIN, 0};

	if (access_recall(l->remote, &access) || poll(&output, 1, FIRST_WORD_MS) != 0)
		return true;
	if (!access_find(l->remote, NULL, &access, err)) {
		drop_line(l);
		if (err->kind != ERROR_FAILED || !access_find(l->remote, NULL, &access, err))
			return false;
	}
	if (access == REMOTE_ACCESS_SHELL)
		return l->line != NULL || open_line(l, sending, err);
	drop_line(l);
	blame_account(l, access);
	return true;
}

static bool await_script(struct launch *l, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct buf before = {0};
	char *words = NULL;
	bool ok = read_until(&l->line->stream, SCRIPT_MARK "\n", &before, err);

	if (ok) {
		before.len -= strlen(SCRIPT_MARK "\n");
		access_note_shell(l->remote, buf_string(&before));
	} else {
		ok = hear_end(l, &words, err) &&
			access_find(l->remote, buf_string(&before), &access, err);
		if (ok)
			blame_account(l, access);
	}
	free(words);
	buf_free(&before);
	return ok;
}

static bool await_greeting(struct launch *l, struct error *err)
{
	const struct buf *content = &l->program.content;
	struct stream *stream = &l->line->stream;
	struct buf reply = {0};
	char *words = NULL;
	bool ok = read_reply(stream, &reply, err);

	l->doubtful = !ok || !text_starts_with(buf_string(&reply), WANTED);
	if (!l->doubtful) {
		const char *system = text_trim(buf_string(&reply) + strlen(WANTED));

		if (program_suits(&l->program, system)) {
			log_verbose("%s: sending the helper (%s)", stream->peer,
				text_size(content->len).text);
			ok = stream_write(stream, content->data, content->len, err) &&
				read_reply(stream, &reply, err);
		} else {
			l->why_not = xasprintf("the helper is not built for %.100s", system);
		}
	}
	if (!ok && (ok = hear_end(l, &words, err)))
		l->why_not = xasprintf("the helper cannot start from ~/.cache/ccsync (%s)", words);
	else if (ok && l->why_not == NULL && strcmp(buf_string(&reply), HELPER_GREETING) != 0)
		l->why_not = xstrdup("the helper is of another version than ccsync");
	if (l->why_not != NULL)
		drop_line(l);
	free(words);
	buf_free(&reply);
	return ok;
}

static bool attempt(struct launch *l, enum sending sending, struct error *err)
{
	free(l->why_not);
	l->why_not = NULL;
	if (!open_line(l, sending, err))
		return false;
	return l->line->channel->warm ||
		(rule_out_silent_server(l, sending, err) &&
			(l->line == NULL || await_script(l, err)) &&
			(l->line == NULL || await_greeting(l, err)));
}

/* Reading and hashing the program would take longer than all else that a warm command does here. */
static bool take_warm(struct launch *l)
{
	const struct ssh_request request = {.command = "", .tag = l->program.tag, .no_wait = true};
	struct ssh_channel *channel = NULL;
	struct error ignored;

	if (remote_borrow(l->remote, &request, &channel, &ignored) == SSH_OPENED)
		l->line = line_new(channel, remote_label(l->remote));
	return l->line != NULL;
}

static bool start(struct launch *l, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;

	if (access_recall(l->remote, &access) && access != REMOTE_ACCESS_SHELL)
		blame_account(l, access);
	else if (l->program.path == NULL)
		l->why_not = xstrdup(
			"this ccsync has no helper; to add one, copy prebuilt/ccsync-helper "
			"from its release archive into the folder that holds ccsync");
	else if (!program_load(&l->program, err))
		l->why_not = xstrdup(err->message);
	else
		return attempt(l, SEND_IF_MISSING, err) &&
			(l->line != NULL || !l->doubtful || attempt(l, SEND_ALWAYS, err));
	return true;
}

static void *open_lane(void *remote, struct helper **lane)
{
	struct launch l = {.remote = remote};
	struct buf before = {0};
	struct error err;

	if (program_find(&l.program) && !take_warm(&l) &&
		!(program_load(&l.program, &err) && open_line(&l, SEND_NEVER, &err) &&
			read_until(&l.line->stream, HELPER_GREETING, &before, &err))) {
		log_verbose("no further channel: %s", err.message);
		drop_line(&l);
	}
	if (l.line != NULL)
		*lane = l.line->helper = helper_open(&l.line->stream);
	buf_free(&before);
	program_free(&l.program);
	return l.line;
}

static void close_lane(void *line)
{
	line_close(line);
}

bool launch_helper(struct remote *remote, struct line **line, char **why_not, struct error *err)
{
	struct launch l = {.remote = remote};
	bool ok = true;

	if (!(program_find(&l.program) && take_warm(&l)) &&
		(l.why_not = ssh_recall(remote->connection, l.program.tag)) == NULL) {
		ok = start(&l, err);
		if (ok && l.line == NULL) {
			ssh_note(remote->connection, l.program.tag, l.why_not);
			log_note("%s: using SFTP alone, as %s", remote_label(remote), l.why_not);
		}
	}
	if (ok && l.line != NULL) {
		l.line->helper = helper_open(&l.line->stream);
		helper_allow_lanes(
			l.line->helper, (struct lane_source){open_lane, close_lane, remote});
	}
	if (ok) {
		*line = l.line;
		*why_not = l.why_not;
	} else {
		line_close(l.line);
		free(l.why_not);
	}
	program_free(&l.program);
	return ok;
}
