/* ccsync pull */
#include "ccsync/ops/pull.h"

#include <string.h>

#include "ccsync/base/text.h"
#include "ccsync/config/settings.h"
#include "ccsync/jobs/typed_ids.h"
#include "ccsync/ops/pull/job_results.h"
#include "ccsync/ops/pull/watch.h"
#include "cli/command.h"
#include "cli/commands/sync/pull_offer.h"
#include "cli/commands/sync/report.h"
#include "cli/commands/sync/watch_view.h"
#include "cli/filters.h"
#include "cli/output.h"
#include "cli/progress.h"

static bool read_max_size(const char *typed, uint64_t *bytes, struct error *err)
{
	return typed == NULL || (text_parse_size(typed, bytes) && *bytes > 0) ||
		error_set(err, ERROR_USAGE, "give a size such as 500k, 20M or 1.5GiB",
			"--max-size cannot be '%s'", typed);
}

/* `job` is NULL without --job. */
static int pull(
	const struct session *session, struct sync_options options, const struct job_id *job)
{
	struct progress *progress = options.dry_run ? NULL : progress_new();
	struct sync_result result;

	if (progress != NULL)
		options.meter = progress_meter(progress);
	if (job != NULL)
		(void)job_results_pull(session, *job, &options, &result);
	else if (!pull_run(session, &options, &result))
		job_results_hint_snapshot(session, options.paths, &result);
	progress_free(progress);

	const int status = options.dry_run ? report_preview(session, &result, REPORT_PULL)
					   : report_result(session, &result, REPORT_PULL);
	if (options.force && !options.dry_run)
		report_replaced(session, &result.report, REPORT_PULL);
	if (result.ok && !options.dry_run)
		report_json(session, &result);
	sync_result_free(&result);
	return status;
}

static int watch(const struct session *session, const struct sync_options *options)
{
	struct watch_view view = {.session = session, .direction = REPORT_PULL};
	const struct watch_listener listener = watch_view_listener(&view);
	struct error err;

	if (options->paths->count > 0)
		return output_status(pull_watch_run(session, options, &listener));
	(void)error_set(&err, ERROR_USAGE,
		"name them, or set `results` in " SETTINGS_FILE
		"; `ccsync pull -n` lists what the cluster has",
		"--watch needs paths");
	return output_error(&err);
}

static int offer(const struct session *session, struct sync_options options)
{
	struct strlist agreed = {0};
	const int listed = pull_offer(session, &options, &agreed);

	options.only = &agreed;

	const int pulled = agreed.count > 0 ? pull(session, options, NULL) : STATUS_OK;
	strlist_free(&agreed);
	return listed != STATUS_OK ? listed : pulled;
}

static int pull_paths(
	const struct invocation *call, const struct session *session, struct sync_options options)
{
	if (options.paths->count == 0) {
		options.paths = &session->destination->results;
		options.missing = SYNC_MISSING_SOME;
	}
	if (invocation_has(call, "watch"))
		return watch(session, &options);
	return options.paths->count > 0 ? pull(session, options, NULL) : offer(session, options);
}

static bool check_watch(
	const struct invocation *call, const struct sync_options *options, struct error *err)
{
	return !invocation_has(call, "watch") ||
		!(options->dry_run || options->force || invocation_has(call, "job")) ||
		error_set(err, ERROR_USAGE, "run that pull once, and then again with --watch alone",
			"--watch cannot be combined with --dry-run, --force or --job");
}

/*
 * REMOTE:PATH and a job's id lead to a remote, whose name lives in `project`. The call borrows
 * `addressed` as its operands, if they were such addresses.
 */
static bool route(struct invocation *call, struct project *project, struct strlist *addressed,
	struct job_id *id, struct error *err)
{
	const char *job = invocation_value(call, "job");
	const bool has_colon =
		call->operands.count > 0 && strchr(call->operands.items[0], ':') != NULL;

	if (job == NULL && !has_colon)
		return true;
	if (!project_open(project, err) ||
		!invocation_read_addresses(call, project, addressed, err))
		return false;
	if (addressed->count > 0)
		call->operands = *addressed;
	return job == NULL || typed_ids_read_one(project, job, &call->remote, id, err);
}

static int run(const struct invocation *typed)
{
	struct invocation routed = *typed, *call = &routed;
	struct project project = {0};
	struct job_id job = {0};
	struct session session = {0};
	struct strlist addressed = {0}, paths = {0};
	struct filter filter = {0};
	struct error err;
	struct sync_options options = {.paths = &paths,
		.into = invocation_value(call, "into"),
		.dry_run = invocation_has(call, "dry-run"),
		.checksum = invocation_has(call, "checksum"),
		.force = invocation_has(call, "force")};
	int status = STATUS_OK;

	if (!read_max_size(invocation_value(call, "max-size"), &options.max_size, &err) ||
		!filters_read(call, &filter, &err) || !check_watch(call, &options, &err) ||
		!route(call, &project, &addressed, &job, &err) ||
		!invocation_connect(call, &session, &paths, &err)) {
		status = output_error(&err);
	} else {
		(void)filter_add(&filter, FILTER_BASE, session.project.here);
		options.filter = filter.rules.count > 0 ? &filter : NULL;
		status = job.number != 0 ? pull(&session, options, &job)
					 : pull_paths(call, &session, options);
	}
	filter_free(&filter);
	strlist_free(&paths);
	strlist_free(&addressed);
	session_close(&session);
	project_free(&project);
	return status;
}

static const struct command_option option_specs[] = {
	{"dry-run", 'n', NULL, "list what would be done, and change nothing"},
	{"force", 0, NULL, "replace edits made here; they go to the project's trash"},
	{"checksum", 0, NULL, "compare every file by its content, whatever its times say"},
	{"max-size", 0, "SIZE", "skip files larger than this, such as 50M"},
	{"exclude", 0, "PATTERN", "leave out what matches, as a line of .gitignore would"},
	{"include", 0, "PATTERN",
		"take what matches, despite an earlier --exclude; if it comes first, take only "
		"what matches"},
	{"into", 0, "DIR", "write below this folder, and never push those copies",
		ARGUMENT_LOCAL_PATH},
	{"job", 0, "ID", "take only what this job wrote", ARGUMENT_JOB},
	{"watch", 0, NULL, "keep running, and pull again as the files change"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync pull outputs", "fetch a folder of results"},
	{"ccsync pull 'runs/**/*.csv'", "fetch by pattern; the quotes keep it from your shell"},
	{"ccsync pull runs --exclude '*.pt'", "leave the checkpoints there"},
	{"ccsync pull -R fir runs --into from-fir", "keep a second cluster's results apart"},
	{"ccsync pull fir:runs", "fetch from the remote fir"},
	{"ccsync pull --watch runs", "feed TensorBoard while the jobs run"},
	{"ccsync pull --job last", "fetch what the latest job wrote"},
	{"ccsync pull train.py", "fetch a fix that was made on the cluster"},
	{0},
};

const struct command command_pull = {
	.name = "pull",
	.operands = "[PATH-OR-GLOB...]",
	.summary = "fetch results or edits from the cluster",
	.description =
		"Brings the named paths to the same place in the project. Globs are "
		"matched on the cluster, and `**` stands for any number of folders. "
		"`:PATH` and `REMOTE:PATH` start at the top of the destination. "
		"With no path, it pulls the setting `results`, or else lists what only the cluster "
		"has, and asks on a terminal.\n\n"
		"`--job` takes the files that changed while that job ran, or what a snapshot job "
		"wrote in its folder. Those of a snapshot job go beside its logs.\n\n"
		"Nothing is removed, and a file that was edited here is kept. A file "
		"that pull creates is a result: push leaves it out, unless you edit or name it "
		"or git tracks it.",
	.options = option_specs,
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_PROJECT_PATH,
	.run = run,
};
