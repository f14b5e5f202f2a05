/*
 * Each stream has a thread. So none waits for another, and the standard streams, which other
 * programs share, need not be made non-blocking.
 */
#include "ccsync/remote/streams/passthrough.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/os/fd.h"
#include "ccsync/os/fd_copy.h"
#include "remote/console.h"
#include "remote/exec.h"

struct output {
	struct fd_copy copy;
	int control; /* the channel's */
	pthread_t thread;
	bool started;
};

/* Takes over the copy and its target, since it may outlive the channel. */
static void *copy_input(void *context)
{
	struct fd_copy *copy = context;

	fd_copy_run(copy);
	fd_close(&copy->to);
	buf_free(&copy->held);
	free(copy);
	return NULL;
}

static bool start_input(const struct ssh_channel *channel)
{
	struct fd_copy *copy = xmalloc(sizeof(*copy));
	pthread_t thread;

	*copy = (struct fd_copy){.from = STDIN_FILENO,
		.to = fcntl(channel->in, F_DUPFD_CLOEXEC, 0),
		.pass_end = true};
	if (copy->to >= 0 && (errno = pthread_create(&thread, NULL, copy_input, copy)) == 0)
		return pthread_detach(thread) == 0;
	fd_close(&copy->to);
	free(copy);
	return false;
}

/* If nobody takes the output any more, the keeper is told to close the channel. */
static void *copy_output(void *context)
{
	struct output *output = context;

	fd_copy_run(&output->copy);
	if (output->copy.write_error != 0)
		(void)shutdown(output->control, SHUT_WR);
	return NULL;
}

static bool start_output(struct output *output, const struct ssh_channel *channel, int to)
{
	*output = (struct output){
		.copy = {.from = to == STDOUT_FILENO ? channel->out : channel->errors, .to = to},
		.control = channel->control.fd};
	errno = pthread_create(&output->thread, NULL, copy_output, output);
	output->started = errno == 0;
	return output->started;
}

/* Returns the errno of a write that failed, or 0. */
static int finish_output(struct output *output)
{
	if (output->started)
		(void)pthread_join(output->thread, NULL);
	buf_free(&output->copy.held);
	return output->copy.write_error;
}

/* Returns once the keeper has something to say. Any signal but the window's ends the process. */
static void follow_terminal(struct console *console, struct ssh_channel *channel)
{
	struct pollfd wanted[] = {{.fd = channel->control.fd, .events = POLLIN},
		{.fd = console->signal_fd, .events = POLLIN}};
	uint32_t columns = 0, rows = 0;

	while (poll(wanted, COUNT_OF(wanted), -1) < 0 || wanted[0].revents == 0) {
		const int number = console_signal(console);

		if (number == SIGWINCH) {
			console_size(console->fd, &columns, &rows);
			ssh_channel_resize(channel, columns, rows);
		} else if (number != 0) {
			console_close(console);
			(void)raise(number);
		}
	}
}

static bool open_channel(struct host *host, const struct passthrough_spec *spec,
	struct ssh_channel **channel, struct error *err)
{
	struct buf variables = {0};

	for (size_t i = 0; i < spec->variables->count; i++)
		buf_text(&variables, spec->variables->items[i]);

	struct ssh_request request = {.command = spec->command,
		.subsystem = spec->subsystem,
		.port = spec->port,
		.no_agent = spec->no_agent,
		.variables = reader_of(&variables)};
	if (spec->terminal)
		console_describe(STDIN_FILENO, &request);

	const enum ssh_outcome outcome = host_open_channel(host, &request, channel, err);
	buf_free(&variables);
	if (outcome < SSH_REFUSED)
		return outcome == SSH_OPENED;
	return error_set(err, ERROR_FAILED, NULL, "cannot connect to %s:%u: %s", spec->command,
		spec->port, err->message);
}

static bool pass_streams(struct ssh_channel *channel, const struct passthrough_spec *spec,
	const char *label, int *status, struct error *err)
{
	const bool has_input = !spec->no_input && console_is_readable(STDIN_FILENO);
	struct output out = {0}, errors = {0};
	struct console console = {0};

	if (spec->terminal)
		console_open(&console, STDIN_FILENO);
	if (spec->terminal && has_input)
		console_make_raw(&console);
	if (!has_input)
		ssh_channel_end_input(channel);

	const bool started = (start_output(&out, channel, STDOUT_FILENO) &&
				     start_output(&errors, channel, STDERR_FILENO) &&
				     (!has_input || start_input(channel))) ||
		fault_errno_error(err, "start", "a thread");
	if (!started)
		(void)shutdown(channel->control.fd, SHUT_WR);
	if (spec->terminal)
		follow_terminal(&console, channel);

	const bool ended = ssh_channel_wait(channel, status);
	const int out_error = finish_output(&out), errors_error = finish_output(&errors);
	if (spec->terminal)
		console_close(&console);
	errno = out_error != 0 ? out_error : errors_error;
	if (!started)
		return false;
	if (errno != 0)
		return errno == EPIPE || fault_errno_error(err, "write", "the command's output");
	return ended || ssh_lost(label, err);
}

bool passthrough_run(
	struct remote *remote, const struct passthrough_spec *spec, int *status, struct error *err)
{
	struct ssh_channel *channel = NULL;

	*status = SSH_NO_STATUS;

	bool ok = exec_check_length(spec->command, err);
	for (size_t i = 0; ok && i < spec->variables->count; i++)
		ok = exec_check_length(spec->variables->items[i], err);
	ok = ok && open_channel(remote_host(remote), spec, &channel, err) &&
		pass_streams(channel, spec, remote_label(remote), status, err);
	ssh_channel_close(channel, false);
	if (*status == SSH_NO_STATUS)
		*status = spec->port != 0 ? 0 : PASSTHROUGH_NO_STATUS;
	return ok;
}
