/* A login shell that says its umask when it is ready, and then takes one script from its input. */
#include "remote/login.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "remote/access.h"
#include "remote/environment.h"
#include "remote/exec.h"
#include "remote/script.h"

#define SAY_UMASK SCRIPT_SAY("\"$(umask)\"")

/* The shell's options and these variables are not for the program. */
static const char waiting_script[] =
	"set +aeu; unset CCSYNC_SCRIPT CCSYNC_GROUP\n" SAY_UMASK "\neval \"$(/bin/cat)\"";

void login_start(struct host *host)
{
	char *command = script_command_in_login(waiting_script);

	if (host->login.channel == NULL)
		host->login.channel = ssh_channel_request(host->connection,
			&(struct ssh_request){.command = command, .no_wait = true});
	free(command);
}

void login_note_changes(struct host *host, const char *folder)
{
	if (host->login.channel != NULL)
		strlist_add(&host->login.changed_names, path_name(folder));
}

/* True if the prepared shell has its channel. */
static bool await_channel(struct host *host)
{
	struct host_login *login = &host->login;
	struct error ignored;

	if (login->channel != NULL && !login->opened)
		login->opened = ssh_channel_await(host->connection, &login->channel, &ignored) ==
			SSH_OPENED;
	return login->channel != NULL;
}

/* A start-up file that ends the shell leaves the umask as the server has it. */
static void note_umask(struct host *host, struct buf *output)
{
	char *header = script_take_header(output);

	ssh_note(host->connection, "umask", header != NULL ? header : "0");
	free(header);
}

static bool hear_prepared_shell(struct host *host)
{
	struct host_login *login = &host->login;

	if (!login->heard && await_channel(host) &&
		exec_read_header(login->channel, &login->output)) {
		note_umask(host, &login->output.out);
		login->heard = true;
	}
	return login->heard;
}

static bool ask_umask(struct host *host, struct error *err)
{
	struct file_channel *files = host_file_channel(host);
	enum remote_access access = REMOTE_ACCESS_SFTP;
	struct process_result result = {0};
	const bool ok = access_find(host, NULL, &access, err) &&
		(access != REMOTE_ACCESS_SHELL ||
			environment_ask(host, files != NULL ? files->helper : NULL, SAY_UMASK,
				&result, err));

	if (ok)
		note_umask(host, &result.out);
	else if (err->kind == ERROR_FAILED)
		log_warning("new files may not get your login's umask: %s", err->message);
	process_result_free(&result);
	return ok || err->kind == ERROR_FAILED;
}

bool login_umask(struct host *host, mode_t *mask, struct error *err)
{
	(void)hear_prepared_shell(host);

	char *known = ssh_recall(host->connection, "umask");
	if (known == NULL) {
		if (!ask_umask(host, err))
			return false;
		known = ssh_recall(host->connection, "umask");
	}
	*mask = known != NULL ? (mode_t)(strtoul(known, NULL, 8) & 0077) : 0;
	free(known);
	return true;
}

/* The braces keep a script that was cut short from running at all. */
static void write_script(struct buf *out, const struct process_spec *spec, const char *script,
	const struct strlist *changed_names)
{
	buf_add_text(out, "{\n");
	for (size_t i = 0; i < changed_names->count; i++) {
		buf_add_text(out, "case $(" SCRIPT_PRINT_START_UP_FILES ") in *");
		text_quote_into(out, changed_names->items[i]);
		buf_add_text(out, "*) " SCRIPT_SAY(SCRIPT_STALE) "; exit;; esac\n");
	}
	script_add_program(out, spec, script);
	buf_add_text(out, "\n}\n");
}

/* Sets `*ran` unless the prepared shell is of no use, and has not started the program. */
static bool run_in_prepared(struct host *host, const struct process_spec *spec, const char *script,
	struct process_result *result, bool *ran, struct error *err)
{
	struct host_login *login = &host->login;
	struct buf input = {0};

	*ran = await_channel(host) && !ssh_channel_has_ended(login->channel);
	if (!*ran) {
		host_drop_login(host);
		return true;
	}
	write_script(&input, spec, script, &login->changed_names);

	struct exec exec = {.channel = login->channel,
		.label = host->options.label,
		.input = reader_of(&input),
		.source = -1,
		.signal_fd = -1,
		.result = login->output};
	const bool ok = exec_wait(&exec, err);

	*result = exec.result;
	login->output = (struct process_result){0};
	if (ok && !login->heard && script_has_header(&result->out))
		note_umask(host, &result->out);
	*ran = !text_starts_with(buf_string(&result->out), SCRIPT_MARK SCRIPT_STALE "\n");
	if (!*ran)
		process_result_free(result);
	host_drop_login(host);
	buf_free(&input);
	return ok;
}

static bool run_in_new(struct host *host, const struct process_spec *spec, const char *script,
	struct process_result *result, struct error *err)
{
	char *command = script_command_in_login(waiting_script);
	struct buf input = {0};

	/* The keeper closes them if it needs the session. */
	host_close_file_channels(host);
	write_script(&input, spec, script, &(struct strlist){0});

	const bool ok = exec_capture(host, command, &input, result, err);
	if (ok && script_has_header(&result->out))
		note_umask(host, &result->out);
	buf_free(&input);
	free(command);
	return ok;
}

bool login_run(struct host *host, const struct process_spec *spec, const char *script,
	struct process_result *result, struct error *err)
{
	bool ran = false;
	const bool ok = run_in_prepared(host, spec, script, result, &ran, err) &&
		(ran || run_in_new(host, spec, script, result, err)) &&
		exec_take_headers(host, spec, result, err) &&
		exec_check_status(host, spec, result, err);

	if (!ok)
		process_result_free(result);
	return ok;
}
