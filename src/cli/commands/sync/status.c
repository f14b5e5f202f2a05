/* ccsync status */
#include "ccsync/cli/output.h"
#include "ccsync/cli/session.h"

static int run(const struct invocation *call)
{
	struct session session = {0};
	struct strlist paths = {0};
	struct error err;
	const struct sync_options options = {.paths = call->operands.count > 0 ? &paths : NULL};
	const int status = session_open_for(&session, call, &paths, &err)
		? session_preview(&session, DIRECTION_PUSH, &options)
		: output_error(&err);

	strlist_free(&paths);
	session_close(&session);
	/* Showing a conflict is all that was asked. */
	return status == STATUS_CONFLICT ? STATUS_OK : status;
}

static const struct example examples[] = {
	{"ccsync status", "see what differs"},
	{"ccsync status --json src", "the same for one folder, for a script"},
	{0},
};

const struct command command_status = {
	.name = "status",
	.operands = "[PATH...]",
	.summary = "show what a push would do",
	.description = "Lists what a push would do, and which pushed files were edited or lost "
		       "on the cluster. Changes nothing. Unlike `push --dry-run`, it exits 0 "
		       "when it finds a conflict.",
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
