/* A program on the cluster that reads and prints as if it ran here. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/remote/access.h"
#include "ccsync/remote/console.h"
#include "ccsync/remote/script.h"
#include "ccsync/ssh/config.h"

/* What a restricted key may run although it cannot enter the folder, since that changes nothing. */
#define PLACELESS "echo,groups,hostname,id,sacct,scancel,scontrol,sinfo,sq,squeue,uname,whoami"

/* How long a silent link may hold up Ctrl-C. */
enum { PASSING_SECONDS = 4 };

struct attached {
	const struct remote_console *wanted;
	struct console console;
	char *headers[2]; /* of standard output and error */
	int signal;       /* that ended the work here */
};

static bool has_started(const struct attached *a)
{
	return a->headers[0] != NULL && strcmp(a->headers[0], SCRIPT_NO_FOLDER) != 0;
}

static bool show(const struct remote_console *wanted, int fd, struct buf *output)
{
	const bool ok =
		output->len == 0 || wanted->show(wanted->context, fd, output->data, output->len);

	output->len = 0;
	return ok;
}

static bool attend(struct relay *relay)
{
	struct attached *a = relay->context;
	struct buf *outputs[] = {&relay->result.out, &relay->result.errors};
	uint32_t columns = 0, rows = 0;

	for (int i = 0; i < 2; i++)
		if (a->headers[i] == NULL)
			a->headers[i] = script_take_header(outputs[i]);
	/* Until the program runs, Ctrl-C is for us. */
	if (has_started(a) && a->headers[0][0] == '\0' && a->wanted->terminal && !a->console.raw)
		console_make_raw(&a->console);
	for (int i = 0; i < 2 && has_started(a); i++)
		if (a->headers[i] != NULL && !show(a->wanted, i + 1, outputs[i]))
			a->signal = SIGPIPE;
	for (int number; (number = console_signal(&a->console)) != 0;) {
		console_size(&columns, &rows);
		if (number != SIGWINCH)
			a->signal = number;
		else if (a->wanted->terminal)
			ssh_channel_resize(relay->channel, columns, rows);
	}
	return a->signal == 0;
}

/* Without a terminal, sshd lets a program run on after its channel has closed. */
static void pass_signal(struct remote *remote, const struct attached *a)
{
	struct error err;
	uint64_t group = 0;

	if (a->headers[0] == NULL || !text_parse_u64(a->headers[0], &group) || group < 2)
		return;

	char *script =
		xasprintf("kill -s %s -- -%" PRIu64, a->signal == SIGINT ? "INT" : "TERM", group);
	char *command = script_command(script);
	struct relay relay = {.label = remote_label(remote), .source = -1, .bell = -1};

	if (remote_borrow(remote, &(struct ssh_request){.command = command, .no_wait = true},
		    &relay.channel, &err) == SSH_OPENED)
		(void)relay_run(&relay, &err);
	else if (a->signal != SIGPIPE)
		log_warning("the command may still be running: %s", err.message);
	ssh_channel_close(relay.channel, false);
	process_result_free(&relay.result);
	free(command);
	free(script);
}

static char *command_for(const struct remote_console *wanted)
{
	const struct process_spec spec = {.argv = wanted->argv, .folder = wanted->folder};
	char *inner = wanted->argv != NULL ? script_for_program(&spec) : NULL;
	char *script = inner != NULL ? script_in_login(inner) : script_for_shell(wanted->folder);
	char *command = script_command(script);

	free(script);
	free(inner);
	return command;
}

static bool open_channel(struct remote *remote, const struct remote_console *wanted,
	struct ssh_channel **channel, struct error *err)
{
	const char *kind = getenv("TERM");
	char *command = command_for(wanted);
	struct ssh_request request = {.command = command};

	if (wanted->terminal) {
		request.terminal = kind != NULL && kind[0] != '\0' ? kind : "dumb";
		console_size(&request.columns, &request.rows);
	}

	const bool ok = relay_check_length(command, err) &&
		remote_borrow(remote, &request, channel, err) == SSH_OPENED;
	free(command);
	return ok;
}

static bool attach_to_shell(
	struct remote *remote, const struct remote_console *wanted, int *status, struct error *err)
{
	struct attached a = {.wanted = wanted};
	struct relay relay = {.label = remote_label(remote),
		.source = console_input(),
		.attend = attend,
		.context = &a};

	if (!open_channel(remote, wanted, &relay.channel, err))
		return false;
	console_open(&a.console);
	relay.bell = a.console.bell;

	bool ok = relay_run(&relay, err);
	console_close(&a.console);
	ssh_channel_close(relay.channel, false);
	if (a.signal != 0) {
		console_raise_within(a.signal, PASSING_SECONDS);
		pass_signal(remote, &a);
		(void)raise(a.signal);
		relay.result.status = 128 + a.signal;
	} else {
		ok = ok &&
			relay_check_header(
				remote, a.headers[0], wanted->folder, &relay.result, err);
	}
	*status = relay.result.status;
	process_result_free(&relay.result);
	free(a.headers[0]);
	free(a.headers[1]);
	return ok;
}

static bool attach_to_plain(struct remote *remote, enum remote_access access,
	const struct remote_console *wanted, int *status, struct error *err)
{
	struct process_result result = {0};

	if (wanted->argv == NULL)
		return error_set(err, ERROR_FAILED, "use a login node, with a key that has a shell",
			"%s allows this account no shell, only %s", remote_label(remote),
			access == REMOTE_ACCESS_SFTP ? "SFTP" : "certain commands");

	const struct process_spec spec = {.argv = wanted->argv,
		.folder = ssh_list_has(PLACELESS, wanted->argv[0]) ? NULL : wanted->folder};
	if (!access_run_plain(remote, access, &spec, NULL, &result, err))
		return false;
	(void)show(wanted, STDOUT_FILENO, &result.out);
	(void)show(wanted, STDERR_FILENO, &result.errors);
	*status = result.status;
	process_result_free(&result);
	return true;
}

bool remote_attach(
	struct remote *remote, const struct remote_console *console, int *status, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	const bool ok = access_find(remote, NULL, &access, err) &&
		(access == REMOTE_ACCESS_SHELL
				? attach_to_shell(remote, console, status, err)
				: attach_to_plain(remote, access, console, status, err));

	/* As ssh has it. */
	if (ok && *status == SSH_NO_STATUS)
		*status = 255;
	return ok;
}
