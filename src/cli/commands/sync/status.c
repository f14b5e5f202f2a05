/* ccsync status */
#include "cli/command.h"
#include "cli/commands/sync/report.h"
#include "cli/output.h"

static int run(const struct invocation *call)
{
	struct session session = {0};
	struct strlist paths = {0};
	struct error err;
	const struct sync_options options = {.paths = call->operands.count > 0 ? &paths : NULL,
		.checksum = invocation_has(call, "checksum")};

	const int status = invocation_connect(call, &session, &paths, &err)
		? report_dry_run(call, &session, &options)
		: output_error(&err);

	strlist_free(&paths);
	session_close(&session);
	/* Showing a conflict is all that was asked. */
	return status == STATUS_CONFLICT ? STATUS_OK : status;
}

static const struct command_option option_specs[] = {
	{"checksum", 0, NULL, "compare every file by its content, whatever its times say"},
	{0},
};

static const struct command_example examples[] = {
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
	.options = option_specs,
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
