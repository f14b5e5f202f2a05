/* Fetches the likely names at once, and only then spends round trips on those that were missing. */
#include "ccsync/jobs/logs/fetch.h"

#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/logs/append.h"
#include "ccsync/jobs/logs/names.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/local.h"

/* A network file system may show a job's log, or its last lines, a little after its end. */
enum { SETTLE_WINDOW_SECONDS = 3, SETTLE_TRIES = 10 };
static const double settle_pause_seconds = 0.5;

struct batch {
	struct mirror *items;
	size_t count, capacity;
};

typedef bool log_filter(const struct job *job, const struct job_log *log);

static bool is_untried(const struct job *job, const struct job_log *log)
{
	return job_wants(job, log->index) && !log->complete && !log->overwritten && !log->tried;
}

static bool is_final(const struct job *job, const struct job_log *log)
{
	return log->tried && log->fault == FAULT_NONE && job_verdict(job, log->index).ended;
}

static bool is_unsettled(const struct job *job, const struct job_log *log)
{
	if (!log->tried || log->complete || !job_verdict(job, log->index).ended)
		return false;
	if (job->now == 0)
		return !job->forgotten;
	return job->now - job_verdict(job, log->index).task->ended <= SETTLE_WINDOW_SECONDS;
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

static void note_result(struct job_log *log, const struct mirror *mirror)
{
	const bool has_copy = measure_copy(mirror->to, &log->size, &log->mtime);

	log->tried = true;
	log->fault = mirror->fault == FAULT_NOT_FOLDER ? FAULT_MISSING : mirror->fault;
	log->expected = log->fault != FAULT_NONE && (log->expected || !has_copy);
	log->doubtful = log->doubtful && log->fault != FAULT_NONE;
}

/* Hashing reads the whole log on the cluster, which is too much for every look at a running job. */
static enum mirror_check check_for(
	const struct gathering *g, const struct job *job, const struct job_log *log)
{
	if (log->doubtful)
		return MIRROR_ALL;
	if (log->tried || (g->again && !job_verdict(job, log->index).ended))
		return MIRROR_SAMPLES;
	return MIRROR_HASH;
}

static bool plan_job(const struct gathering *g, const struct job *job, log_filter *chosen,
	struct batch *batch, struct error *err)
{
	const size_t before = batch->count;

	for (size_t i = 0; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];

		if (chosen(job, log))
			*ARRAY_PUSH(batch) = (struct mirror){.from = log->path + 1,
				.to = log_folder_path(g->shelf, job, log),
				.check = check_for(g, job, log)};
	}
	return batch->count == before || log_folder_prepare(g->shelf, job, err);
}

/* Hands each result to its log; the batch is in the order of the logs. True if a copy changed. */
static bool take_results(struct jobs *jobs, const struct batch *batch)
{
	const struct mirror *next = batch->items;
	bool changed = false;

	for (size_t j = 0, left = batch->count; j < jobs->count; j++) {
		for (size_t i = 0; left > 0 && i < jobs->items[j].logs.count; i++) {
			struct job_log *log = &jobs->items[j].logs.items[i];

			if (next->from == log->path + 1) {
				changed = changed || next->changed;
				note_result(log, next++);
				left--;
			}
		}
	}
	return changed;
}

static bool fetch(struct gathering *g, struct tree *tree, struct jobs *jobs, log_filter *chosen,
	bool *changed, struct error *err)
{
	struct batch batch = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < jobs->count; i++)
		ok = plan_job(g, &jobs->items[i], chosen, &batch, err);
	if (chosen == is_unsettled && batch.count > 0)
		clock_sleep(settle_pause_seconds);
	ok = ok && mirror_run(tree, batch.items, batch.count, &g->meter, err);
	*changed = ok && take_results(jobs, &batch);
	g->grew = g->grew || *changed;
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
static bool take_from_usual_folder(
	const struct gathering *g, const struct job *job, struct job_log *log, struct error *err)
{
	char *usual = log_folder_usual_path(g->shelf, job, log);
	struct mirror mirror = {usual + 1, log_folder_path(g->shelf, job, log), MIRROR_ALL};
	struct tree *here = local_tree_new("/");

	here->follow_all = true;
	log->complete = is_intact(log, usual);

	const bool ok = !log->complete ||
		(log_folder_prepare(g->shelf, job, err) &&
			mirror_run(here, &mirror, 1, &g->meter, err));
	log->tried = log->complete = log->complete && is_intact(log, mirror.to);
	tree_free(here);
	free(mirror.to);
	free(usual);
	return ok;
}

/* A complete log is fetched again if its copy is gone, or is no longer the one that was made. */
static bool check_copies(const struct gathering *g, struct job *job, struct error *err)
{
	bool ok = true;

	for (size_t i = 0; ok && i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];
		char *path = log_folder_path(g->shelf, job, log);

		if (log->complete && job_wants(job, log->index) && !is_intact(log, path))
			ok = take_from_usual_folder(g, job, log, err);
		free(path);
	}
	return ok;
}

static bool expect(struct gathering *g, struct tree *tree, struct job *job, struct error *err)
{
	if (!check_copies(g, job, err))
		return false;
	if (!g->glance && job_has_run(job) && !discover_patterns(g->cluster, tree, job, err))
		return false;
	logs_expect(job);
	return discover_overwritten(g->cluster, &g->rivals, job, err);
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
	struct job_task ghost = {.ran = true, .state = {TASK_UNKNOWN}};
	const size_t known = job->tasks.count;

	if (job->queue != REPLY_GIVEN || (known > 0 && job->counted))
		return;
	for (size_t i = 0; i < job->logs.count; i++) {
		ghost.index = job->logs.items[i].index;
		if (ghost.index == TASK_ANY ||
			tasks_find(&(struct tasks){job->tasks.items, known, 0}, ghost.index) !=
				NULL)
			continue;
		job->kind = JOB_ARRAY;
		*ARRAY_PUSH(&job->tasks) = ghost;
	}
	ghost.index = 0;
	if (job->tasks.count == 0 && job->logs.count > 0)
		*ARRAY_PUSH(&job->tasks) = ghost;
	tasks_sort(&job->tasks);
}

static bool look_further(struct gathering *g, struct tree *tree, struct job *job, struct error *err)
{
	if (g->glance || is_all_here(job))
		return true;
	if (!discover_logs(g->cluster, tree, job, err))
		return false;
	infer_tasks(job);
	return discover_overwritten(g->cluster, &g->rivals, job, err);
}

/* An array whose tasks are not all known is covered only by its own id. */
static bool wants_every_task(const struct job *job)
{
	bool each = job->counted;

	for (size_t i = 0; i < job->wanted.count; i++)
		if (job->wanted.items[i].index == TASK_ANY)
			return true;
	for (size_t i = 0; each && i < job->tasks.count; i++)
		each = job_wants(job, job->tasks.items[i].index);
	return each;
}

static void conclude(const struct gathering *g, struct job *job)
{
	bool all = job_verdict(job, TASK_ANY).ended && wants_every_task(job);

	for (size_t i = 0; i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];

		log->complete = log->complete || is_final(job, log);
		all = all && (log->complete || log->overwritten || log->fault == FAULT_MISSING);
	}
	job->fetched = job->fetched || all;
	if (!g->shelf->flat) {
		char *folder = log_folder_folder(g->shelf, job);

		(void)rmdir(folder); /* if no log came */
		free(folder);
	}
}

typedef bool job_step(struct gathering *g, struct tree *tree, struct job *job, struct error *err);

static bool for_wanted(struct gathering *g, struct tree *tree, struct jobs *jobs, job_step *step,
	struct error *err)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->items[i].wanted.count > 0 && !step(g, tree, &jobs->items[i], err))
			return false;
	return true;
}

/* A job that Slurm says has yet to run needs no look at any file. */
static bool needs_files(const struct jobs *jobs)
{
	for (size_t j = 0; j < jobs->count; j++) {
		const struct job *job = &jobs->items[j];

		if (job->wanted.count > 0 &&
			(job->tasks.count == 0 || job->logs.count > 0 || job_has_run(job) ||
				job_is_unheard(job)))
			return true;
	}
	return false;
}

bool gather_run(struct gathering *g, struct jobs *jobs, struct error *err)
{
	struct tree *tree = NULL;
	bool changed = false;
	bool ok = !needs_files(jobs) ||
		(cluster_tree(g->cluster, &tree, err) && for_wanted(g, tree, jobs, expect, err) &&
			fetch(g, tree, jobs, is_untried, &changed, err) &&
			for_wanted(g, tree, jobs, look_further, err) &&
			fetch(g, tree, jobs, is_untried, &changed, err));

	changed = tree != NULL;
	for (int tries = 0; ok && changed && tries < SETTLE_TRIES; tries++)
		ok = fetch(g, tree, jobs, is_unsettled, &changed, err);
	for (size_t i = 0; ok && i < jobs->count; i++)
		if (jobs->items[i].wanted.count > 0)
			conclude(g, &jobs->items[i]);
	jobs_free(&g->rivals.jobs);
	tree_free(tree);
	return ok;
}
