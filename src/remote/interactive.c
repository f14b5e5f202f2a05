/* Passing input, output, window sizes and signals between here and the program. */
#include "ccsync/remote/interactive.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "remote/access.h"
#include "remote/console.h"
#include "remote/script.h"

/* What a restricted key may run although it cannot enter the folder, since that changes nothing. */
#define ANY_FOLDER_COMMANDS                                                                        \
	"echo,groups,hostname,id,sacct,scancel,scontrol,sinfo,sq,squeue,uname,whoami"

/* How long a silent connection may hold up Ctrl-C. */
enum { KILL_SECONDS = 4 };

struct running {
	const struct interactive_spec *wanted;
	struct console console;
	char *headers[2]; /* of standard output and error */
	int signal;       /* that ended the work here */
};

static bool has_started(const struct running *a)
{
	return a->headers[0] != NULL && strcmp(a->headers[0], SCRIPT_NO_FOLDER) != 0;
}

static bool show(const struct interactive_spec *wanted, int fd, struct buf *output)
{
	const bool ok =
		output->len == 0 || wanted->show(wanted->context, fd, output->data, output->len);

	output->len = 0;
	return ok;
}

static bool on_event(struct exec *exec)
{
	struct running *a = exec->context;
	struct buf *outputs[] = {&exec->result.out, &exec->result.errors};
	uint32_t columns = 0, rows = 0;

	for (int i = 0; i < 2; i++)
		if (a->headers[i] == NULL)
			a->headers[i] = script_take_header(outputs[i]);
	/* Until the program runs, Ctrl-C is for us. */
	if (has_started(a) && a->headers[0][0] == '\0' && a->wanted->terminal && !a->console.raw)
		console_make_raw(&a->console);
	for (int i = 0; i < 2 && has_started(a); i++)
		if (a->headers[i] != NULL &&
			!show(a->wanted, i == 0 ? a->wanted->output : a->wanted->errors,
				outputs[i]))
			a->signal = SIGPIPE;
	for (int number; (number = console_signal(&a->console)) != 0;) {
		console_size(a->wanted->input, &columns, &rows);
		if (number != SIGWINCH)
			a->signal = number;
		else if (a->wanted->terminal)
			ssh_channel_resize(exec->channel, columns, rows);
	}
	return a->signal == 0;
}

/* Without a terminal, sshd lets a program run on after its channel has closed. */
static void pass_signal(struct host *host, const struct running *a)
{
	struct error err;
	uint64_t group = 0;

	if (a->headers[0] == NULL || !text_parse_u64(a->headers[0], &group) || group < 2)
		return;

	char *script =
		xasprintf("kill -s %s -- -%" PRIu64, a->signal == SIGINT ? "INT" : "TERM", group);
	char *command = script_command(script);
	struct exec exec = {.label = host->options.label, .source = -1, .signal_fd = -1};

	if (host_open_channel(host, &(struct ssh_request){.command = command, .no_wait = true},
		    &exec.channel, &err) == SSH_OPENED)
		(void)exec_wait(&exec, &err);
	else if (a->signal != SIGPIPE)
		log_warning("the command may still be running: %s", err.message);
	ssh_channel_close(exec.channel, false);
	process_result_free(&exec.result);
	free(command);
	free(script);
}

static bool open_channel(struct host *host, const struct interactive_spec *wanted,
	struct ssh_channel **channel, struct error *err)
{
	const struct process_spec program = {.argv = wanted->argv, .folder = wanted->folder};
	char *command = wanted->argv != NULL ? script_command_for_program(&program)
					     : script_command_for_shell(wanted->folder);
	struct ssh_request request = {.command = command};

	if (wanted->terminal)
		console_describe(wanted->input, &request);

	const bool ok = exec_check_length(command, err) &&
		host_open_channel(host, &request, channel, err) == SSH_OPENED;
	free(command);
	return ok;
}

static bool run_in_shell(
	struct host *host, const struct interactive_spec *wanted, int *status, struct error *err)
{
	struct running a = {.wanted = wanted};
	struct exec exec = {.label = host->options.label,
		.source = console_is_readable(wanted->input) ? wanted->input : -1,
		.on_event = on_event,
		.context = &a};

	if (!open_channel(host, wanted, &exec.channel, err))
		return false;
	console_open(&a.console, wanted->input);
	exec.signal_fd = a.console.signal_fd;

	bool ok = exec_wait(&exec, err);
	console_close(&a.console);
	ssh_channel_close(exec.channel, false);
	if (a.signal != 0) {
		console_raise_within(a.signal, KILL_SECONDS);
		pass_signal(host, &a);
		(void)raise(a.signal);
		exec.result.status = 128 + a.signal;
	} else {
		ok = ok && exec_check_header(host, a.headers[0], wanted->folder, &exec.result, err);
	}
	*status = exec.result.status;
	process_result_free(&exec.result);
	free(a.headers[0]);
	free(a.headers[1]);
	return ok;
}

static bool run_restricted(struct host *host, enum remote_access access,
	const struct interactive_spec *wanted, int *status, struct error *err)
{
	struct process_result result = {0};

	if (wanted->argv == NULL)
		return error_set(err, ERROR_FAILED, "use a login node, with a key that has a shell",
			"%s allows this account no shell, only %s", host->options.label,
			access == REMOTE_ACCESS_SFTP ? "SFTP" : "certain commands");

	const struct process_spec spec = {.argv = wanted->argv,
		.folder =
			ssh_list_has(ANY_FOLDER_COMMANDS, wanted->argv[0]) ? NULL : wanted->folder};
	if (!access_run_plain(host, access, &spec, NULL, &result, err))
		return false;
	(void)show(wanted, wanted->output, &result.out);
	(void)show(wanted, wanted->errors, &result.errors);
	*status = result.status;
	process_result_free(&result);
	return true;
}

bool interactive_run(
	struct remote *remote, const struct interactive_spec *spec, int *status, struct error *err)
{
	struct host *host = remote_host(remote);
	enum remote_access access = REMOTE_ACCESS_SHELL;
	const bool ok = access_find(host, NULL, &access, err) &&
		(access == REMOTE_ACCESS_SHELL ? run_in_shell(host, spec, status, err)
					       : run_restricted(host, access, spec, status, err));

	/* As ssh has it. */
	if (ok && *status == SSH_NO_STATUS)
		*status = 255;
	return ok;
}
