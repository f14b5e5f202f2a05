/* A snapshot knows what was put into it. In the destination, only a file's times tie it to a job.
 */
#include "ccsync/ops/pull/job_results.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/suggest.h"
#include "ccsync/jobs/logs/find.h"
#include "ccsync/jobs/logs/folder.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/jobs/snapshot/clear.h"
#include "ccsync/os/clock.h"

enum { HINT_JOBS_MAX = 50 };

/* The folder of a snapshot job's logs, which the caller frees; NULL for any other job. */
static bool prepare_folder(const struct cluster *cluster, const struct job *job, bool dry_run,
	char **path, struct error *err)
{
	struct log_folder folder = {0};
	const bool ok = job->parts.snapshot == NULL ||
		(log_folder_open(&folder, cluster, NULL, false, err) &&
			(dry_run || log_folder_prepare(&folder, job, err)));

	*path = ok && job->parts.snapshot != NULL ? log_folder_of_job(&folder, job) : NULL;
	log_folder_close(&folder);
	return ok;
}

/* ---- When the job ends ---- */

/* The hint may be shown much later and in any folder, so it has a whole path. */
static bool conflict_error(const struct cluster *cluster, const struct job *job,
	const struct sync_item *item, size_t count, struct error *err)
{
	const struct short_text id = job_id_text(job_id_whole(job->number));
	char *path = path_join(cluster->project->root, item->path), *word = text_quote(path);

	(void)error_set(err, ERROR_CONFLICT, NULL,
		"job %s has %zu result%s that would replace what is here, such as %s", id.text,
		count, text_plural(count), item->path);
	(void)error_hint(err,
		"`ccsync pull -R %s%s%s --force %s` takes it, and puts yours in the trash",
		cluster->destination->name, job->parts.snapshot != NULL ? " --job " : "",
		job->parts.snapshot != NULL ? id.text : "", word);
	free(word);
	free(path);
	return false;
}

static bool check_result(const struct cluster *cluster, const struct job *job,
	const struct sync_result *result, struct error *err)
{
	const struct short_text id = job_id_text(job_id_whole(job->number));
	const struct sync_report *report = &result->report;
	const struct sync_item *conflict = NULL;
	const char *why = result->ok ? NULL : result->err.message;

	for (size_t i = 0; i < report->count; i++) {
		if (conflict == NULL && report->items[i].outcome == SYNC_CONFLICT)
			conflict = &report->items[i];
		if (why == NULL && report->items[i].outcome == SYNC_FAILED)
			why = report->items[i].detail;
	}
	if (why == NULL)
		return conflict == NULL ||
			conflict_error(cluster, job, conflict, report->totals[SYNC_CONFLICT], err);
	(void)error_set(err, result->ok ? ERROR_FAILED : result->err.kind, NULL,
		"not all results of job %s arrived: %s", id.text, why);
	return error_hint(err, "fix that, then `ccsync pull-logs %s` tries again", id.text);
}

/* A rerun shares its snapshot with the earlier run, whose files are still there. */
static bool is_since_submission(const void *context, const struct listing_entry *file)
{
	const struct job *job = context;

	return MAX_OF(file->stamp.mtime_ns, file->stamp.ctime_ns) / NS_PER_SECOND >= job->submitted;
}

bool job_results_fetch(struct cluster *cluster, const struct job *job, struct meter meter,
	size_t *count, struct error *err)
{
	const struct short_text id = job_id_text(job_id_whole(job->number));
	const struct session session = {.project = *cluster->project,
		.destination = cluster->destination,
		.remote = cluster->remote};
	const bool repeats = job->parts.snapshot != NULL && job->parts.rerun_of != 0;
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct strlist paths = {0};
	struct sync_result result;
	char *folder = NULL;

	/* Times from a restricted account come in a zone that is not known. */
	if ((repeats && !remote_access(cluster->remote, &access, err)) ||
		!prepare_folder(cluster, job, false, &folder, err))
		return false;
	strlist_add_all(&paths, &job->parts.results);
	strlist_add_all(&paths, &cluster->destination->results);
	(void)pull_run(&session,
		&(struct sync_options){.paths = &paths,
			.into = folder,
			.from = job->parts.snapshot,
			.missing = SYNC_MISSING_ALL,
			.wanted = repeats && access == REMOTE_ACCESS_SHELL ? is_since_submission
									   : NULL,
			.wanted_context = job,
			.meter = meter},
		&result);

	const size_t *totals = result.report.totals;
	*count = totals[SYNC_NEW] + totals[SYNC_UPDATED] + totals[SYNC_RESTORED];
	for (size_t i = 0; i < result.report.unmatched.count; i++)
		log_note("job %s left nothing at %s", id.text, result.report.unmatched.items[i]);

	const bool ok = check_result(cluster, job, &result, err);
	sync_result_free(&result);
	strlist_free(&paths);
	free(folder);
	return ok;
}

/* ---- All that it wrote ---- */

struct written {
	struct cluster *cluster;
	struct job_id id;
	bool named; /* the user gave paths */
	struct job_list jobs;
	struct job *job;
	int64_t start_ns, end_ns;
	struct listing in_snapshot;
	struct listing logs; /* which pull-logs fetches */
};

static bool is_during_run(const struct written *written, int64_t time_ns)
{
	return time_ns >= written->start_ns && time_ns < written->end_ns;
}

/* A named path of a snapshot may lead into a folder that it shares with the destination. */
static bool is_written(const void *context, const struct listing_entry *file)
{
	const struct written *written = context;
	const bool dated = is_during_run(written, file->stamp.mtime_ns);

	if (listing_find(&written->logs, file->path) != NULL)
		return false;
	if (written->job->parts.snapshot != NULL)
		return listing_find(&written->in_snapshot, file->path) != NULL ||
			(written->named && dated);
	return dated || is_during_run(written, file->stamp.ctime_ns);
}

/* From the first task's start to the last one's end. A requeued task shows only its last start. */
static void find_run_time(struct written *written)
{
	const struct job *job = written->job;
	int64_t start = INT64_MAX / NS_PER_SECOND, end = 0;

	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];

		if (!task->ran || !job_wants(job, task->index))
			continue;

		const bool is_known = task->restarts == 0 && task->started != 0;
		const int64_t submitted = job->submitted != 0 ? job->submitted : task->submitted;
		start = MIN_OF(start, is_known ? task->started : submitted);
		end = MAX_OF(
			end, task_is_final(task) && task->ended != 0 ? task->ended + 1 : INT64_MAX);
	}
	written->start_ns = start * NS_PER_SECOND;
	written->end_ns = MIN_OF(end, INT64_MAX / NS_PER_SECOND) * NS_PER_SECOND;
}

static bool check_job(const struct written *written, struct error *err)
{
	const struct job *job = written->job;
	const struct short_text id = job_id_text(written->id);

	if (job_status(job, written->id.index).task == NULL)
		return refresh_unknown_error(written->cluster, job, written->id, err);
	if (written->end_ns == 0) {
		(void)error_set(err, ERROR_FAILED, NULL, "job %s has not run", id.text);
		return error_hint(err, "`ccsync jobs %s` says why", id.text);
	}
	if (job->parts.snapshot != NULL)
		return true;
	if (job->parts.destination != NULL &&
		strcmp(job->parts.destination, written->cluster->destination->path) != 0)
		return error_set(err, ERROR_FAILED, "`ccsync cp` fetches files from there",
			"job %s ran in %s, which is no longer the destination", id.text,
			job->folder);
	return job->now != 0 ||
		error_set(err, ERROR_FAILED, "leave out --job, and name the paths",
			"this account cannot learn when job %s ran", id.text);
}

static bool has_snapshot(const struct job *job)
{
	return job->parts.snapshot != NULL;
}

static void add_logs(struct listing *logs, struct job *job, const char *top)
{
	log_find_by_patterns(job);
	for (size_t i = 0; top != NULL && i < job->logs.count; i++) {
		const char *path = path_below(job->logs.items[i].path, top);

		if (path != NULL)
			(void)listing_add_path(logs, path);
	}
}

/* A snapshot also holds the logs of its other jobs: reruns, and those of --in. */
static bool list_logs(struct written *written, const char *top, struct error *err)
{
	struct job_list others = {0};
	const bool ok = !has_snapshot(written->job) ||
		ledger_load_if(&written->cluster->ledger, LEDGER_ALL, SIZE_MAX, has_snapshot,
			&others, err);

	add_logs(&written->logs, written->job, top);
	for (size_t i = 0; ok && i < others.count; i++) {
		struct job *other = &others.items[i];

		if (strcmp(other->parts.snapshot, written->job->parts.snapshot) != 0)
			continue;
		/* Slurm was not asked about it, so any task may have started since. */
		for (size_t k = 0; k < other->tasks.count; k++)
			other->tasks.items[k].ran = true;
		*ARRAY_PUSH(&other->wanted) = job_id_whole(other->number);
		add_logs(&written->logs, other, top);
	}
	listing_sort(&written->logs);
	job_list_free(&others);
	return ok;
}

static bool look_up(struct remote *remote, void *context, struct error *err)
{
	struct written *written = context;
	struct cluster *cluster = written->cluster;
	struct tree *tree = NULL;
	char *top = NULL;

	job_list_free(&written->jobs);
	listing_free(&written->in_snapshot);
	if (!refresh_ids(cluster, &written->id, 1, &written->jobs, NULL, err))
		return false;
	written->job = job_list_find(&written->jobs, written->id.number);
	*ARRAY_PUSH(&written->job->wanted) = written->id;
	find_run_time(written);

	const char *snapshot = written->job->parts.snapshot;
	const bool ok = check_job(written, err) &&
		(snapshot == NULL ? cluster_destination(cluster, &top, err)
				  : remote_tree(remote, snapshot, &tree, err) &&
					clear_list_written(
						cluster, tree, &written->in_snapshot, err)) &&
		list_logs(written, snapshot != NULL ? snapshot : top, err);
	tree_free(tree);
	free(top);
	return ok;
}

static void pull_written(const struct session *session, const struct written *written,
	struct sync_options options, const char *folder, struct sync_result *result)
{
	const struct filter *given = options.filter;
	struct strlist top = {0};
	struct filter filter = {0};

	strlist_add(&top, "");
	if (given != NULL)
		(void)filter_add_lines(&filter, &given->lines);
	(void)filter_add(&filter, FILTER_EXCLUDE, "/slurm-runs");
	options.filter = &filter;
	options.paths = written->named ? options.paths : &top;
	options.into = options.into != NULL ? options.into : folder;
	options.from = written->job->parts.snapshot;
	options.wanted = is_written;
	options.wanted_context = written;
	if (pull_run(session, &options, result) && result->report.all_filtered && given == NULL) {
		result->report.all_filtered = false;
		log_note("no file is known to come from job %s, other than its logs",
			job_id_text(written->id).text);
	}
	filter_free(&filter);
	strlist_free(&top);
}

/* For the commands that a report suggests. */
static void set_words(struct sync_report *report, struct job_id id, bool keeps_into)
{
	const char *into = keeps_into ? report->pull_words : NULL;
	char *words = xasprintf("--job %s%s%s", job_id_text(id).text, into != NULL ? " " : "",
		into != NULL ? into : "");

	report->pull_words = arena_copy(&report->strings, words, strlen(words));
	free(words);
}

bool job_results_pull(const struct session *session, struct job_id id,
	const struct sync_options *options, struct sync_result *result)
{
	struct cluster cluster;
	struct written written = {
		.cluster = &cluster, .id = id, .named = options->paths->count > 0};
	char *folder = NULL;

	*result = (struct sync_result){0};
	cluster_open(&cluster, &session->project, session->destination, session->remote);
	if (remote_retry(session->remote, look_up, &written, &result->err) &&
		(options->into != NULL ||
			prepare_folder(
				&cluster, written.job, options->dry_run, &folder, &result->err))) {
		if (folder != NULL)
			log_note("the results of job %s go to %s", job_id_text(written.id).text,
				path_below(folder, session->project.root));
		pull_written(session, &written, *options, folder, result);
		if (written.job->parts.snapshot != NULL)
			set_words(&result->report, written.id, options->into != NULL);
	}
	free(folder);
	listing_free(&written.logs);
	listing_free(&written.in_snapshot);
	job_list_free(&written.jobs);
	cluster_close(&cluster);
	return result->ok;
}

void job_results_hint_snapshot(
	const struct session *session, const struct strlist *paths, struct sync_result *result)
{
	struct error *err = &result->err, ignored;
	const char *into = result->report.pull_words;
	struct job_list jobs = {0};
	struct ledger ledger;
	uint32_t newest = 0;

	if (err->fault != FAULT_MISSING || err->side != SIDE_REMOTE)
		return;
	ledger_open(&ledger, &session->project, session->destination->name);
	if (ledger_load_if(&ledger, LEDGER_ALL, HINT_JOBS_MAX, has_snapshot, &jobs, &ignored))
		for (size_t i = 0; i < jobs.count; i++)
			newest = MAX_OF(newest, jobs.items[i].number);
	if (newest != 0) {
		char *words = xasprintf("pull --job %s%s%s", job_id_text(job_id_whole(newest)).text,
			into != NULL ? " " : "", into != NULL ? into : "");
		char *command = session_command(session, words, paths);
		char *purpose = xasprintf("%s%sif a snapshot job wrote it in its own folder",
			err->hint, err->hint[0] != '\0' ? "; " : "");

		(void)suggest_command(err, purpose, command);
		free(purpose);
		free(command);
		free(words);
	}
	job_list_free(&jobs);
	ledger_close(&ledger);
}
