/* Showing a program on the cluster as it runs, or as JSON once it has ended. */
#include "ccsync/cli/attach.h"

#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/file.h"
#include "ccsync/base/path.h"
#include "ccsync/cli/output.h"
#include "ccsync/cli/session.h"

static bool pass_on(void *context, int fd, const void *bytes, size_t n)
{
	(void)context;
	return fd_write(fd, bytes, n);
}

static bool collect(void *context, int fd, const void *bytes, size_t n)
{
	struct process_result *result = context;

	buf_add(fd == STDOUT_FILENO ? &result->out : &result->errors, bytes, n);
	return result->out.len + result->errors.len <= PROCESS_OUTPUT_MAX;
}

/* A far terminal has one output, so it serves only where nothing is redirected. */
static bool is_on_terminal(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp() && isatty(STDOUT_FILENO) &&
		isatty(STDERR_FILENO);
}

int attach_command(const struct invocation *call, const char *const *argv)
{
	struct session session = {0};
	struct process_result result = {0};
	struct error err;
	bool ok = session_open(&session, call, SESSION_ANY_HOST, &err);

	if (ok) {
		const struct remote_console console = {.argv = argv,
			.folder = session.destination->path,
			.terminal = !call->json && is_on_terminal(),
			.show = call->json ? collect : pass_on,
			.context = &result};

		ok = remote_attach(session.remote, &console, &result.status, &err);
	}
	if (ok)
		output_json(json_pack("{s:o, s:i, s:o, s:o}", "remote",
			json_text(remote_label(session.remote)), "status", result.status, "stdout",
			json_text(buf_string(&result.out)), "stderr",
			json_text(buf_string(&result.errors))));
	process_result_free(&result);
	session_close(&session);
	return ok ? result.status : output_error(&err);
}
