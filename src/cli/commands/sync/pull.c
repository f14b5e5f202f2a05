/* ccsync pull */
#include "ccsync/ops/pull.h"
#include "ccsync/base/text.h"
#include "cli/command.h"
#include "cli/commands/sync/report.h"
#include "cli/output.h"
#include "cli/progress.h"

static bool read_max_size(const char *typed, uint64_t *bytes, struct error *err)
{
	return typed == NULL || (text_parse_size(typed, bytes) && *bytes > 0) ||
		error_set(err, ERROR_USAGE, "give a size such as 500k, 20M or 1.5GiB",
			"--max-size cannot be '%s'", typed);
}

static int pull(const struct session *session, struct sync_options options)
{
	struct progress *progress = options.dry_run ? NULL : progress_new();
	struct sync_result result;

	if (progress != NULL)
		options.meter = progress_meter(progress);
	(void)pull_run(session, &options, &result);
	progress_free(progress);

	const int status = options.dry_run ? report_preview(session, &result, REPORT_PULL)
					   : report_result(session, &result, REPORT_PULL);
	if (result.ok && !options.dry_run)
		report_json(session, &result);
	sync_result_free(&result);
	return status;
}

static int run(const struct invocation *call)
{
	struct session session = {0};
	struct strlist paths = {0};
	struct error err;
	struct sync_options options = {.paths = &paths,
		.dry_run = invocation_has(call, "dry-run"),
		.checksum = invocation_has(call, "checksum"),
		.force = invocation_has(call, "force")};
	int status = STATUS_OK;

	if (!read_max_size(invocation_value(call, "max-size"), &options.max_size, &err) ||
		!invocation_connect(call, &session, &paths, &err))
		status = output_error(&err);
	else
		status = pull(&session, options);
	strlist_free(&paths);
	session_close(&session);
	return status;
}

static const struct command_option option_specs[] = {
	{"dry-run", 'n', NULL, "list what would be done, and change nothing"},
	{"force", 0, NULL, "replace edits made here; they go to the project's trash"},
	{"checksum", 0, NULL, "compare every file by its content, whatever its times say"},
	{"max-size", 0, "SIZE", "skip files larger than this, such as 50M"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync pull outputs", "fetch a folder of results"},
	{"ccsync pull 'runs/**/*.csv'", "fetch by pattern; the quotes keep it from your shell"},
	{"ccsync pull runs --max-size 50M", "leave the checkpoints there"},
	{"ccsync pull train.py", "fetch a fix that was made on the cluster"},
	{0},
};

const struct command command_pull = {
	.name = "pull",
	.operands = "PATH-OR-GLOB...",
	.summary = "bring results or fixes from the cluster",
	.description =
		"Brings the named paths to the same place in the project. Globs are "
		"matched on the cluster, and `**` stands for any number of folders.\n\n"
		"Nothing is removed, and a file that was edited here is kept. A file "
		"that pull creates is a result: push leaves it out, unless you edit or name it "
		"or git tracks it.",
	.options = option_specs,
	.examples = examples,
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_PROJECT_PATH,
	.run = run,
};
