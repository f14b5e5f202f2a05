/* Fetches the likely names at once, and only then spends round trips on those that were missing. */
#include "jobs/logs/fetch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/logs/find.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/local.h"
#include "jobs/logs/append.h"
#include "jobs/logs/overwritten.h"

/* A network file system may show a job's log, or its last lines, a little after its end. */
enum { JUST_ENDED_SECONDS = 3, REREADS_MAX = 10 };
static const double REREAD_PAUSE_SECONDS = 0.5;
/* NFS remembers for up to a minute that a name was missing. */
enum { LATE_SECONDS = 65 };
/* By how much the clock that dates an ended job's log may be behind Slurm's. */
enum { CLOCK_SLACK_SECONDS = 60 };

struct batch {
	struct log_append *items;
	size_t count, capacity;
};

typedef bool log_filter(const struct job *job, const struct job_log *log);

static bool is_untried(const struct job *job, const struct job_log *log)
{
	return log->recheck ||
		(job_wants(job, log->index) && !log->complete && !log->overwritten && !log->tried);
}

static bool is_final(const struct job *job, const struct job_log *log)
{
	return log->tried && log->fault == FAULT_NONE && job_status(job, log->index).ended;
}

static bool ended_within(const struct job *job, const struct job_task *task, int64_t seconds)
{
	return job->now == 0 ? !job->forgotten : job->now - task->ended <= seconds;
}

static bool has_just_ended(const struct job *job, const struct job_log *log)
{
	const struct job_status status = job_status(job, log->index);

	return log->tried && !log->complete && status.ended &&
		ended_within(job, status.task, JUST_ENDED_SECONDS);
}

/* Returns false if there is no copy. */
static bool measure_copy(const char *path, uint64_t *size, int64_t *mtime)
{
	struct stat st;

	if (lstat(path, &st) != 0)
		return false;
	*size = (uint64_t)st.st_size;
	*mtime = platform_mtime_ns(&st) / NS_PER_SECOND;
	return true;
}

static void store_result(struct job_log *log, const struct log_append *append)
{
	const bool has_copy = measure_copy(append->to, &log->size, &log->mtime);

	log->tried = true;
	log->fault = append->fault == FAULT_NOT_FOLDER ? FAULT_MISSING : append->fault;
	if (log->recheck && log->fault == FAULT_MISSING)
		log->fault = FAULT_NONE;
	log->recheck = false;
	log->expected = log->fault != FAULT_NONE && (log->expected || !has_copy);
	log->requeued = log->requeued && log->fault != FAULT_NONE;
}

/* Hashing reads the whole log on the cluster, which is too much for every poll of a running job. */
static enum log_append_check check_for(
	const struct log_fetch *fetch, const struct job *job, const struct job_log *log)
{
	if (log->requeued)
		return LOG_APPEND_CHECK_ALL;
	if (log->tried || log->complete || (fetch->repeated && !job_status(job, log->index).ended))
		return LOG_APPEND_CHECK_ENDS;
	return LOG_APPEND_CHECK_HASH;
}

/*
 * Slurm empties a log when it opens it, which is after the node's prolog. Until then, and for good
 * if the job ends there, a name with no id holds an earlier job's text.
 */
static int64_t earliest_mtime(const struct job *job, const struct job_log *log)
{
	const struct job_task *task = log->index == TASK_ANY && job->tasks.count > 0
		? job->tasks.items
		: tasks_find(&job->tasks, log->index);

	/* The polls of --follow that do not ask Slurm go by the recorded start. */
	const bool zone_unknown = job->now == 0 && job->queue != SLURM_REPLY_NOT_ASKED;

	if (task == NULL || task->restarts > 0 || zone_unknown || job->appends ||
		job->naming != JOB_NAMING_KNOWN || pattern_is_unique(job->patterns[log->stream]))
		return 0;
	return task->started - (task_is_final(task) ? CLOCK_SLACK_SECONDS : 0);
}

static bool add_to_batch(const struct log_fetch *fetch, const struct job *job, log_filter *chosen,
	struct batch *batch, struct error *err)
{
	const size_t before = batch->count;

	for (size_t i = 0; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];

		if (chosen(job, log))
			*ARRAY_PUSH(batch) = (struct log_append){.from = log->path + 1,
				.to = log_folder_path(fetch->folder, job, log),
				.check = check_for(fetch, job, log),
				.keep = log->complete &&
					!pattern_is_unique(job->patterns[log->stream]),
				.not_before = earliest_mtime(job, log)};
	}
	return batch->count == before || log_folder_prepare(fetch->folder, job, err);
}

/* Hands each result to its log; the batch is in the order of the logs. True if a copy changed. */
static bool store_results(struct job_list *jobs, const struct batch *batch)
{
	const struct log_append *next = batch->items;
	bool changed = false;

	for (size_t j = 0, left = batch->count; j < jobs->count; j++) {
		for (size_t i = 0; left > 0 && i < jobs->items[j].logs.count; i++) {
			struct job_log *log = &jobs->items[j].logs.items[i];

			if (next->from == log->path + 1) {
				changed = changed || next->changed;
				store_result(log, next++);
				left--;
			}
		}
	}
	return changed;
}

static bool fetch_chosen(struct log_fetch *fetch, struct tree *tree, struct job_list *jobs,
	log_filter *chosen, bool *changed, struct error *err)
{
	struct batch batch = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < jobs->count; i++)
		ok = add_to_batch(fetch, &jobs->items[i], chosen, &batch, err);
	if (chosen == has_just_ended && batch.count > 0)
		clock_sleep(REREAD_PAUSE_SECONDS);
	ok = ok && log_append_run(tree, batch.items, batch.count, &fetch->meter, err);
	*changed = ok && store_results(jobs, &batch);
	fetch->grew = fetch->grew || *changed;
	for (size_t i = 0; i < batch.count; i++)
		free(batch.items[i].to);
	free(batch.items);
	return ok;
}

static bool is_intact(const struct job_log *log, const char *copy)
{
	uint64_t size = 0;
	int64_t mtime = 0;

	return measure_copy(copy, &size, &mtime) && size == log->size && mtime == log->mtime;
}

/* The cluster's file may since have been purged, or written over by a later job. */
static bool take_from_usual_folder(const struct log_fetch *fetch, const struct job *job,
	struct job_log *log, struct error *err)
{
	char *usual = log_folder_usual_path(fetch->folder, job, log);
	struct log_append append = {.from = usual + 1,
		.to = log_folder_path(fetch->folder, job, log),
		.check = LOG_APPEND_CHECK_ALL};
	struct tree *here = local_tree_new("/");

	here->follow_all = true;
	log->complete = is_intact(log, usual);

	const bool ok = !log->complete ||
		(log_folder_prepare(fetch->folder, job, err) &&
			log_append_run(here, &append, 1, &fetch->meter, err));
	log->tried = log->complete = log->complete && is_intact(log, append.to);
	tree_free(here);
	free(append.to);
	free(usual);
	return ok;
}

/* A complete log is fetched again if its copy is gone, or is no longer the one that was made. */
static bool check_copies(const struct log_fetch *fetch, struct job *job, struct error *err)
{
	const bool recheck = fetch->named && (!fetch->repeated || job_status(job, TASK_ANY).ended);
	bool ok = true;

	for (size_t i = 0; ok && i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];
		char *path = log_folder_path(fetch->folder, job, log);

		if (log->complete && job_wants(job, log->index) && !is_intact(log, path))
			ok = take_from_usual_folder(fetch, job, log, err);
		log->recheck = recheck && log->complete && job_wants(job, log->index);
		free(path);
	}
	return ok;
}

/* Adds the paths that follow from the job's patterns. */
static bool add_likely_logs(struct log_fetch *fetch, struct tree *tree,
	struct log_overwritten_cache *sharers, struct job *job, struct error *err)
{
	if (!check_copies(fetch, job, err))
		return false;
	if (!fetch->known_only && job_has_run(job) &&
		!log_find_guess_patterns(fetch->cluster, tree, job, err))
		return false;
	log_find_by_patterns(job);
	return log_overwritten_check(fetch->cluster, sharers, job, err);
}

static bool is_all_here(const struct job *job)
{
	for (size_t i = 0; i < job->logs.count; i++)
		if (!job->logs.items[i].complete && !job->logs.items[i].expected)
			return false;
	return job->fetched && job->logs.count > 0 && job->logs.items[0].complete;
}

/* A task that has logs, and that the controller does not list, has ended somehow. */
static void infer_tasks(struct job *job)
{
	struct job_task unlisted = {.ran = true, .state = task_state_name(TASK_STATE_UNKNOWN)};
	const size_t known = job->tasks.count;

	if (job->queue != SLURM_REPLY_GIVEN || (known > 0 && job->has_all_tasks))
		return;
	for (size_t i = 0; i < job->logs.count; i++) {
		unlisted.index = job->logs.items[i].index;
		if (unlisted.index == TASK_ANY ||
			tasks_find(&(struct tasks){.items = job->tasks.items, .count = known},
				unlisted.index) != NULL)
			continue;
		job->kind = JOB_ARRAY;
		*ARRAY_PUSH(&job->tasks) = unlisted;
	}
	unlisted.index = 0;
	if (job->tasks.count == 0 && job->logs.count > 0)
		*ARRAY_PUSH(&job->tasks) = unlisted;
	tasks_sort(&job->tasks);
}

static bool add_missing_logs(struct log_fetch *fetch, struct tree *tree,
	struct log_overwritten_cache *sharers, struct job *job, struct error *err)
{
	if (fetch->known_only || is_all_here(job))
		return true;
	if (!log_find_by_search(fetch->cluster, tree, job, err))
		return false;
	infer_tasks(job);
	return log_overwritten_check(fetch->cluster, sharers, job, err);
}

/* An array whose tasks are not all known is covered only by its own id. */
static bool wants_every_task(const struct job *job)
{
	bool each = job->has_all_tasks;

	for (size_t i = 0; each && i < job->tasks.count; i++)
		each = job_wants(job, job->tasks.items[i].index);
	return each || job_ids_have(&job->wanted, job->number, TASK_ANY);
}

static void note_late_logs(struct job *job)
{
	struct log_find_gaps gaps = {0};

	if (job->queue == SLURM_REPLY_GIVEN && job->naming == JOB_NAMING_KNOWN)
		log_find_gaps(job, TASK_ANY, &gaps);
	for (size_t i = 0; i < gaps.count; i++) {
		const struct job_task *task = gaps.items[i].task;

		if (task_is_final(task) && !task_could_not_write(task) &&
			ended_within(job, task, LATE_SECONDS))
			*ARRAY_PUSH(&job->late) = *task;
	}
	free(gaps.items);
}

static int compare_logs(const void *left, const void *right)
{
	const struct job_log *a = left, *b = right;

	if (a->index != b->index)
		return a->index < b->index ? -1 : 1;
	return a->stream != b->stream ? (int)a->stream - (int)b->stream : strcmp(a->path, b->path);
}

static void mark_complete(const struct log_fetch *fetch, struct job *job)
{
	bool all = job_status(job, TASK_ANY).ended && job->late.count == 0 && wants_every_task(job);

	for (size_t i = 0; i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];

		log->complete = log->complete || is_final(job, log);
		all = all && (log->complete || log->overwritten || log->fault == FAULT_MISSING);
	}
	job->fetched = job->fetched || all;
	if (!fetch->folder->flat) {
		char *folder = log_folder_of_job(fetch->folder, job);

		(void)rmdir(folder); /* if no log came */
		free(folder);
	}
}

/* A job that Slurm says has yet to run needs no access to any file. */
static bool needs_files(const struct job_list *jobs)
{
	for (size_t j = 0; j < jobs->count; j++) {
		const struct job *job = &jobs->items[j];

		if (job->wanted.count > 0 &&
			(job->tasks.count == 0 || job->logs.count > 0 || job_has_run(job) ||
				job_may_be_stale(job)))
			return true;
	}
	return false;
}

static bool find_and_fetch(struct log_fetch *fetch, struct job_list *jobs, struct error *err)
{
	struct log_overwritten_cache sharers = {.asked = jobs};
	struct tree *tree = NULL;
	bool ok = cluster_tree(fetch->cluster, &tree, err), changed = false;

	for (size_t i = 0; ok && i < jobs->count; i++)
		if (jobs->items[i].wanted.count > 0)
			ok = add_likely_logs(fetch, tree, &sharers, &jobs->items[i], err);
	ok = ok && fetch_chosen(fetch, tree, jobs, is_untried, &changed, err);

	for (size_t i = 0; ok && i < jobs->count; i++)
		if (jobs->items[i].wanted.count > 0)
			ok = add_missing_logs(fetch, tree, &sharers, &jobs->items[i], err);
	ok = ok && fetch_chosen(fetch, tree, jobs, is_untried, &changed, err);

	changed = true;
	for (int tries = 0; ok && changed && tries < REREADS_MAX; tries++)
		ok = fetch_chosen(fetch, tree, jobs, has_just_ended, &changed, err);
	log_overwritten_cache_free(&sharers);
	tree_free(tree);
	return ok;
}

bool log_fetch_run(struct log_fetch *fetch, struct job_list *jobs, struct error *err)
{
	if (needs_files(jobs) && !find_and_fetch(fetch, jobs, err))
		return false;
	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		array_sort(job->logs.items, job->logs.count, sizeof(struct job_log), compare_logs);
		if (job->wanted.count > 0) {
			note_late_logs(job);
			mark_complete(fetch, job);
		}
	}
	return true;
}
