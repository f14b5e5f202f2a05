/* ccsync push */
#include "ccsync/cli/commands/sync/report.h"
#include "ccsync/cli/commands/sync/watch.h"
#include "ccsync/cli/output.h"
#include "ccsync/jobs/queued.h"

static bool check_options(const struct sync_options *options, bool watch, struct error *err)
{
	if (options->delete_held && options->keep_held)
		return error_set(err, ERROR_USAGE,
			"run one for some paths, and the other for the rest",
			"--delete and --keep contradict each other");
	if (watch && (options->dry_run || options->force || options->delete_held))
		return error_set(err, ERROR_USAGE,
			"run that push once, and then `ccsync push --watch`",
			"--watch cannot be combined with --dry-run, --force or --delete");
	return true;
}

static int push_once(struct session *session, const struct sync_options *options)
{
	struct sync_report report = {0};
	const int status = session_push(session, options, &report);

	if (report_changed(&report) && status != STATUS_CONNECT)
		queued_warn(&session->project, session->destination, session->remote);
	report_json(session, &report, status);
	sync_report_free(&report);
	return status;
}

static int run(const struct invocation *call)
{
	struct session session = {0};
	struct strlist paths = {0};
	struct error err;
	const bool watch = invocation_has(call, "watch");
	const struct sync_options options = {
		.paths = call->operands.count > 0 ? &paths : NULL,
		.dry_run = invocation_has(call, "dry-run"),
		.force = invocation_has(call, "force"),
		.delete_held = invocation_has(call, "delete"),
		.keep_held = invocation_has(call, "keep"),
	};
	int status = STATUS_OK;

	if (!check_options(&options, watch, &err) ||
		!session_open_for(&session, call, &paths, &err))
		status = output_error(&err);
	else if (options.dry_run)
		status = session_preview(&session, DIRECTION_PUSH, &options);
	else
		status = watch ? watch_push(&session, &options) : push_once(&session, &options);
	strlist_free(&paths);
	session_close(&session);
	return status;
}

static const struct option_spec option_specs[] = {
	{"dry-run", 'n', NULL, "list what would be done, and change nothing"},
	{"force", 0, NULL, "replace edits made on the cluster; they go to its trash"},
	{"delete", 0, NULL, "carry out removals that are held"},
	{"keep", 0, NULL, "leave files that were removed here on the cluster for good"},
	{"watch", 0, NULL, "keep running, and push each file as it is saved"},
	{0},
};

static const struct example examples[] = {
	{"ccsync push", "mirror the project"},
	{"ccsync push data", "send a folder that git ignores"},
	{"ccsync push --force train.py", "replace the cluster's edit of one file"},
	{"ccsync push --keep data", "the data set now lives only on the cluster"},
	{0},
};

const struct command command_push = {
	.name = "push",
	.operands = "[PATH...]",
	.summary = "mirror the project to the cluster",
	.description = "Sends what changed in the project, or in the named paths. The project "
		       "is what git would see; naming an ignored path sends it too.\n\n"
		       "A file that was edited on the cluster is kept, and one that changed on "
		       "both sides is a conflict. A file that you removed goes to the "
		       "cluster's trash for 30 days; large removals are held until `--delete` "
		       "or `--keep`. Results and other files that only the cluster has are "
		       "never touched.",
	.options = option_specs,
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
