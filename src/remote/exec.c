/* One loop for every command that has a channel to itself. */
#include "remote/exec.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "remote/script.h"

enum { STEP = 256 * 1024 };
enum slot { SLOT_OUT, SLOT_ERRORS, SLOT_CONTROL, SLOT_IN, SLOT_SOURCE, SLOT_SIGNAL, SLOT_COUNT };

/* macOS cannot poll a terminal or /dev/null, either of which standard input may be. */
static void select_slots(struct pollfd fds[SLOT_COUNT])
{
	fd_set reading, writing;
	int top = 0;

	FD_ZERO(&reading);
	FD_ZERO(&writing);
	for (int i = 0; i < SLOT_COUNT; i++) {
		if (fds[i].fd >= 0)
			FD_SET(fds[i].fd, i == SLOT_IN ? &writing : &reading);
		top = MAX_OF(top, fds[i].fd);
	}
	if (select(top + 1, &reading, &writing, NULL, NULL) <= 0)
		return;
	for (int i = 0; i < SLOT_COUNT; i++)
		if (fds[i].fd >= 0 && FD_ISSET(fds[i].fd, i == SLOT_IN ? &writing : &reading))
			fds[i].revents = fds[i].events;
}

static void wait_for_slots(struct pollfd fds[SLOT_COUNT])
{
	bool selectable = fds[SLOT_SOURCE].fd >= 0;

	for (int i = 0; i < SLOT_COUNT; i++) {
		fds[i].events = i == SLOT_IN ? POLLOUT : POLLIN;
		fds[i].revents = 0;
		selectable = selectable && fds[i].fd < FD_SETSIZE;
	}
	if (selectable)
		select_slots(fds);
	else
		(void)poll(fds, SLOT_COUNT, -1);
}

/* Forgets the descriptor at its end. */
static void read_into(int *fd, struct buf *out)
{
	const ssize_t step = read(*fd, buf_reserve(out, STEP), STEP);

	out->len += (size_t)MAX_OF(step, 0);
	if (step == 0 || (step < 0 && errno != EAGAIN && errno != EINTR))
		*fd = -1;
}

static void send_input(struct exec *exec, const struct pollfd fds[SLOT_COUNT], struct buf *typed)
{
	const uint8_t *sent = NULL;

	if (fds[SLOT_SOURCE].revents != 0) {
		typed->len = 0;
		read_into(&exec->source, typed);
		exec->input = reader_of(typed);
	}
	if (exec->input.left > 0) {
		const ssize_t step = write(exec->channel->in, exec->input.next, exec->input.left);

		(void)reader_take(&exec->input, (size_t)MAX_OF(step, 0), &sent);
		if (step < 0 && errno != EAGAIN && errno != EINTR) {
			exec->input.left = 0;
			exec->source = -1;
		}
	}
	if (exec->input.left == 0 && exec->source < 0 && !exec->keep_input)
		ssh_channel_end_input(exec->channel);
}

bool exec_wait(struct exec *exec, struct error *err)
{
	struct ssh_channel *channel = exec->channel;
	struct process_result *result = &exec->result;
	struct pollfd fds[SLOT_COUNT] = {[SLOT_OUT] = {.fd = channel->out},
		[SLOT_ERRORS] = {.fd = channel->errors},
		[SLOT_CONTROL] = {.fd = channel->control.fd},
		[SLOT_SIGNAL] = {.fd = exec->signal_fd}};
	struct buf typed = {0};
	bool ok = true;

	fd_set_nonblocking(channel->in);
	while (ok &&
		MAX_OF(MAX_OF(fds[SLOT_OUT].fd, fds[SLOT_ERRORS].fd), fds[SLOT_CONTROL].fd) >= 0) {
		send_input(exec, fds, &typed);
		fds[SLOT_IN].fd = exec->input.left > 0 ? channel->in : -1;
		fds[SLOT_SOURCE].fd = exec->input.left == 0 ? exec->source : -1;
		wait_for_slots(fds);
		if (fds[SLOT_OUT].revents != 0)
			read_into(&fds[SLOT_OUT].fd, &result->out);
		if (fds[SLOT_ERRORS].revents != 0)
			read_into(&fds[SLOT_ERRORS].fd, &result->errors);
		if (exec->on_event != NULL && !exec->on_event(exec))
			break;
		if (fds[SLOT_CONTROL].revents != 0) {
			fds[SLOT_CONTROL].fd = -1;
			ok = ssh_channel_wait(channel, &result->status) ||
				ssh_lost(exec->label, err);
		}
		if (ok && result->out.len + result->errors.len > PROCESS_OUTPUT_MAX)
			ok = error_set(err, ERROR_FAILED, "send its output to a file instead",
				"a command on %s printed more than %d MiB", exec->label,
				PROCESS_OUTPUT_MAX >> 20);
	}
	buf_free(&typed);
	return ok;
}

bool exec_read_header(const struct ssh_channel *channel, struct process_result *result)
{
	struct pollfd fds[] = {
		{.fd = channel->out, .events = POLLIN}, {.fd = channel->errors, .events = POLLIN}};

	while (fds[0].fd >= 0 && result->out.len + result->errors.len < PROCESS_OUTPUT_MAX) {
		if (poll(fds, COUNT_OF(fds), -1) <= 0)
			continue;
		if (fds[1].revents != 0)
			read_into(&fds[1].fd, &result->errors);
		if (fds[0].revents != 0)
			read_into(&fds[0].fd, &result->out);
		if (script_has_header(&result->out))
			return true;
	}
	return false;
}

bool exec_check_length(const char *command, struct error *err)
{
	return strlen(command) <= SSH_COMMAND_MAX ||
		error_set(err, ERROR_USAGE, "put it in a script, or pass the arguments to xargs",
			"the command is too long: it takes %zu bytes, and the limit is %d",
			strlen(command), SSH_COMMAND_MAX);
}

bool exec_capture(struct host *host, const char *command, const struct buf *input,
	struct process_result *result, struct error *err)
{
	const struct ssh_request request = {.command = command};
	struct exec exec = {.label = host->options.label, .source = -1, .signal_fd = -1};
	struct file_channel *released = NULL;

	if (!exec_check_length(command, err))
		return false;

	enum ssh_outcome outcome = host_open_channel(host, &request, &exec.channel, err);
	struct file_channel *files = host_file_channel(host);
	if (outcome == SSH_FULL && files != NULL && files->sftp != NULL &&
		file_channel_is_idle(files)) {
		released = files;
		file_channel_release(released);
		outcome = host_open_channel(host, &request, &exec.channel, err);
	}
	if (input != NULL)
		exec.input = reader_of(input);

	const bool ok = outcome == SSH_OPENED && exec_wait(&exec, err);
	ssh_channel_close(exec.channel, false);
	if (released != NULL && (ok || err->kind != ERROR_CONNECT))
		host_reopen_sftp(host, released);
	if (ok)
		*result = exec.result;
	else
		process_result_free(&exec.result);
	return ok;
}

const char *exec_last_line(struct buf *text)
{
	const char *trimmed = text_trim(buf_string(text)), *end = strrchr(trimmed, '\n');

	return end != NULL ? end + 1 : trimmed;
}

bool exec_check_header(const struct host *host, const char *header, const char *folder,
	struct process_result *result, struct error *err)
{
	if (header == NULL)
		return error_set(err, ERROR_FAILED,
			"look for `exit` or `exec` in ~/.bashrc, ~/.bash_profile and the like "
			"there",
			"the shell on %s ended before it ran the command: \"%.300s\"",
			host->options.label,
			exec_last_line(result->errors.len > 0 ? &result->errors : &result->out));
	if (strcmp(header, SCRIPT_NO_FOLDER) == 0)
		return error_set(err, ERROR_FAILED,
			"check that it exists; `ccsync push` makes a project's destination",
			"cannot enter the folder %s:%s", host->options.label,
			folder != NULL ? folder : "");
	return true;
}

bool exec_take_headers(const struct host *host, const struct process_spec *spec,
	struct process_result *result, struct error *err)
{
	char *header = script_take_header(&result->out);
	const bool ok = exec_check_header(host, header, spec->folder, result, err);

	free(script_take_header(&result->errors));
	free(header);
	return ok;
}

bool exec_check_status(const struct host *host, const struct process_spec *spec,
	const struct process_result *result, struct error *err)
{
	return result->status != SSH_NO_STATUS ||
		error_set(err, ERROR_FAILED,
			"check whether it did its work before running it again",
			"%s on %s ended without an exit status", spec->argv[0],
			host->options.label);
}
