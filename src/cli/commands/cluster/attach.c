/* Showing a program on the cluster as it runs, or as JSON once it has ended. */
#include "cli/commands/cluster/attach.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/log.h"
#include "ccsync/ops/node/allocation.h"
#include "ccsync/ops/run_jobs.h"
#include "ccsync/ops/session.h"
#include "ccsync/remote/interactive.h"
#include "cli/commands/cluster/unsent_note.h"
#include "cli/commands/sync/report.h"
#include "cli/output.h"

struct shown {
	struct process_result result;
	bool failed;
	bool json;
	struct run_jobs jobs;
	struct error err;
};

/* A reader that has gone is no failure. Another program may have left the output non-blocking. */
static bool pass_on(struct shown *shown, int fd, const void *bytes, size_t n)
{
	for (size_t done = 0; done < n;) {
		const ssize_t step = write(fd, (const char *)bytes + done, n - done);

		if (step < 0 && errno == EAGAIN) {
			(void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		} else if (step < 0 && errno != EINTR) {
			shown->failed = errno != EPIPE;
			return fault_errno_error(&shown->err, "write", "the command's output");
		}
		done += (size_t)MAX_OF(step, 0);
	}
	return true;
}

static bool collect(struct shown *shown, int fd, const void *bytes, size_t n)
{
	struct process_result *result = &shown->result;

	buf_add(fd == STDOUT_FILENO ? &result->out : &result->errors, bytes, n);
	shown->failed = result->out.len + result->errors.len > PROCESS_OUTPUT_MAX;
	return !shown->failed ||
		error_set(&shown->err, ERROR_FAILED, "run it without --json",
			"the command printed more than %d MiB", PROCESS_OUTPUT_MAX >> 20);
}

static bool show(void *context, int fd, const void *bytes, size_t n)
{
	struct shown *shown = context;

	if (fd == STDOUT_FILENO)
		run_jobs_read(&shown->jobs, bytes, n);
	return shown->json ? collect(shown, fd, bytes, n) : pass_on(shown, fd, bytes, n);
}

static json_t *json_output(struct buf *output)
{
	return xcheck(json_stringn_nocheck(buf_string(output), output->len));
}

/* A far terminal has one output, so it serves only where nothing is redirected. */
static bool is_on_terminal(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp() && isatty(STDOUT_FILENO) &&
		isatty(STDERR_FILENO);
}

static bool is_projects(const struct session *session)
{
	return session->destination->path[0] != '\0';
}

static bool check_push(
	const struct invocation *call, const struct session *session, struct error *err)
{
	if (invocation_has(call, "push") && invocation_has(call, "no-push"))
		return error_set(err, ERROR_USAGE, "leave out one of them",
			"--push and --no-push contradict each other");
	return !invocation_has(call, "push") || is_projects(session) ||
		error_set(err, ERROR_USAGE,
			"leave out --push, or run `ccsync init HOST` in the project's folder",
			"there is nothing to push to %s, since it is not a remote of this project",
			session->destination->name);
}

/* The push's advice is that of a plain `ccsync push`. */
static bool push(const struct invocation *call, const struct session *session, struct error *err)
{
	const struct invocation plain = {
		.command = &command_push, .remote = call->remote, .json = call->json};
	struct sync_result result;
	const int status = report_push(&plain, session, &(struct sync_options){0}, &result);
	const enum error_kind kind = !result.ok ? result.err.kind
		: status == STATUS_CONFLICT     ? ERROR_CONFLICT
						: ERROR_FAILED;

	sync_result_free(&result);
	/* The server may allow only one session. */
	remote_release_channels(session->remote);
	return status == STATUS_OK ||
		error_set(err, kind, "fix that, or use --no-push to run the code that is there",
			"the command was not run, since the push did not succeed");
}

/* Pushes, or else starts looking for what is unsent. */
static bool see_to_edits(const struct invocation *call, const struct session *session,
	struct unsent_note **note, struct error *err)
{
	if (!is_projects(session))
		return true;
	if (invocation_has(call, "push") ||
		(session->destination->run_pushes && !invocation_has(call, "no-push")))
		return push(call, session, err);
	if (log_shows(LOG_LEVEL_NOTE))
		*note = unsent_note_begin(session);
	return true;
}

int attach_command(const struct invocation *call, const char *const *argv)
{
	struct session session = {0};
	struct shown shown = {.json = call->json};
	const char *job = invocation_value(call, "job");
	const bool terminal = !call->json && is_on_terminal();
	struct allocation allocation;
	struct strlist in_job = {0};
	struct unsent_note *unsent = NULL;
	int status = 0;
	const bool selected = job != NULL
		? allocation_select(&allocation, &session, call->remote, job, &shown.err)
		: session_select(&session, call->remote, SESSION_ANY_HOST, &shown.err);
	bool ok = selected && check_push(call, &session, &shown.err) &&
		session_connect(&session, &shown.err) &&
		(job == NULL ||
			allocation_command(
				&allocation, &session, argv, terminal, &in_job, &shown.err)) &&
		(argv == NULL || see_to_edits(call, &session, &unsent, &shown.err));

	if (ok) {
		const struct interactive_spec spec = {
			.argv = job != NULL ? (const char *const *)in_job.items : argv,
			.folder = session.destination->path,
			.input = STDIN_FILENO,
			.output = STDOUT_FILENO,
			.errors = STDERR_FILENO,
			.terminal = terminal,
			.show = show,
			.context = &shown};

		shown.jobs = run_jobs_begin(argv);
		ok = interactive_run(session.remote, &spec, &status, &shown.err) && !shown.failed;
		run_jobs_end(&shown.jobs, &session);
	}
	unsent_note_end(unsent);
	if (ok)
		output_json(json_pack("{s:o, s:i, s:o, s:o}", "remote",
			json_text(remote_label(session.remote)), "status", status, "stdout",
			json_output(&shown.result.out), "stderr",
			json_output(&shown.result.errors)));
	process_result_free(&shown.result);
	strlist_free(&in_job);
	session_close(&session);
	return ok ? status : output_error(&shown.err);
}
