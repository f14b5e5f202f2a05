/* ccsync push */
#include "ccsync/ops/scratch/place.h"
#include "ccsync/ops/watch.h"
#include "cli/command.h"
#include "cli/commands/sync/report.h"
#include "cli/commands/sync/watch_view.h"
#include "cli/output.h"

static bool check_options(
	const struct sync_options *options, bool watch, bool scratch, struct error *err)
{
	if (scratch && options->paths == NULL)
		return error_set(err, ERROR_USAGE, "name one, as in `ccsync push data --scratch`",
			"--scratch needs a folder");
	if (scratch && sync_options_settle(options))
		return error_set(err, ERROR_USAGE,
			"run that push first, and then the one with --scratch",
			"--scratch cannot be combined with --delete or --keep");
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

static int push_once(const struct invocation *call, const struct session *session,
	const struct sync_options *options)
{
	struct sync_result result;

	if (options->dry_run)
		return report_dry_run(call, session, options);

	const int status = report_push(call, session, options, &result);
	report_json(session, &result);
	sync_result_free(&result);
	return status;
}

static int push_and_watch(
	const struct invocation *call, struct session *session, const struct sync_options *options)
{
	struct watch_view view = {.call = call, .session = session, .direction = REPORT_PUSH};
	const struct watch_listener listener = watch_view_listener(&view);

	return output_status(watch_run(session, call->remote, options, &listener));
}

/* Leaves in `paths` the folders that the laptop has. */
static bool put_on_scratch(
	const struct session *session, struct strlist *paths, bool dry_run, struct error *err)
{
	struct strlist folders = *paths;

	*paths = (struct strlist){0};

	const bool ok = scratch_place_folders(session, &folders, dry_run, paths, err);
	strlist_free(&folders);
	return ok;
}

static int run(const struct invocation *call)
{
	struct session session = {0};
	struct strlist paths = {0};
	struct error err;
	const bool watch = invocation_has(call, "watch"), scratch = invocation_has(call, "scratch");
	const struct sync_options options = {
		.paths = call->operands.count > 0 ? &paths : NULL,
		.dry_run = invocation_has(call, "dry-run"),
		.jobs = {.update = invocation_has(call, "update-jobs")},
		.force = invocation_has(call, "force"),
		.checksum = invocation_has(call, "checksum"),
		.delete_held = invocation_has(call, "delete"),
		.keep_held = invocation_has(call, "keep"),
	};
	int status = STATUS_OK;

	if (!check_options(&options, watch, scratch, &err) ||
		!invocation_connect(call, &session, &paths, &err) ||
		(scratch && !put_on_scratch(&session, &paths, options.dry_run, &err)))
		status = output_error(&err);
	else if (scratch && paths.count == 0)
		report_json(&session, &(struct sync_result){.ok = true});
	else
		status = watch ? push_and_watch(call, &session, &options)
			       : push_once(call, &session, &options);
	strlist_free(&paths);
	session_close(&session);
	return status;
}

static const struct command_option option_specs[] = {
	{"dry-run", 'n', NULL, "list what would be done, and change nothing"},
	{"force", 0, NULL, "replace edits made on the cluster; they go to its trash"},
	{"delete", 0, NULL,
		"confirm the removals that a push held back, or remove an ignored path that you "
		"name"},
	{"keep", 0, NULL,
		"keep on the cluster what you removed here, or an ignored path that you name"},
	{"checksum", 0, NULL, "compare every file by its content, and read back SFTP uploads"},
	{"update-jobs", 0, NULL, "let jobs that have yet to start have the new code"},
	{"scratch", 0, NULL, "keep the named folders on scratch, with symlinks in the destination"},
	{"watch", 0, NULL, "keep running, and push each file as it is saved"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync push", "send all that has changed"},
	{"ccsync push data", "send a folder that git ignores"},
	{"ccsync push data runs --scratch", "keep a data set, and what jobs write, on scratch"},
	{"ccsync push --force train.py", "replace the cluster's edit of one file"},
	{"ccsync push --keep data", "the data set now lives only on the cluster"},
	{0},
};

const struct command command_push = {
	.name = "push",
	.operands = "[PATH...]",
	.summary = "send the project's changes to the cluster",
	.description = "Sends what changed in the project, or in the named paths. The project "
		       "is what git would see; naming an ignored path sends it too, and a named "
		       "folder stays part of the project.\n\n"
		       "A file that was edited on the cluster is kept, and one that changed on "
		       "both sides is a conflict. A file that you removed goes to the "
		       "cluster's trash for 30 days; large removals are held until `--delete` "
		       "or `--keep`, as is an edit of a pushed file that git has come to ignore. "
		       "Results and other files that only the cluster has are "
		       "never touched.\n\n"
		       "While a job of the project has yet to start, a push that would replace, "
		       "move or remove a file changes nothing, so that the job runs the code that "
		       "it was submitted with.",
	.options = option_specs,
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
