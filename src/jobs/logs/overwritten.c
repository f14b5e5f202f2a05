/* A log called train.log belongs to whichever job opened it last. */
#include "jobs/logs/overwritten.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/refresh.h"

/* How many of the recorded jobs that came next are looked at. */
enum { SHARERS_MAX = 200 };

struct log_overwritten_writer {
	uint32_t number;
	int64_t started;
};

static bool is_at_risk(const struct job *job, const struct job_log *log)
{
	return (log->recheck || (!log->complete && !log->tried)) && job_wants(job, log->index) &&
		job->naming != JOB_NAMING_NONE && !pattern_is_unique(job->patterns[log->stream]);
}

static bool writes_to(const struct job *job, const struct job_task *task, const char *path)
{
	bool same = false;

	for (enum job_stream stream = JOB_STREAM_OUT; !same && stream < JOB_STREAM_COUNT;
		stream++) {
		char *own = log_paths_has_stream(job, stream) ? log_paths_expand(job, task, stream)
							      : NULL;

		same = own != NULL && strcmp(own, path) == 0;
		free(own);
	}
	return same;
}

static bool has_reusable_name(const struct job *job)
{
	for (enum job_stream i = JOB_STREAM_OUT; i < JOB_STREAM_COUNT; i++)
		if (log_paths_has_stream(job, i) && !pattern_is_unique(job->patterns[i]))
			return true;
	return false;
}

/* With equal times, the higher id came later. */
static bool came_later(struct log_overwritten_writer a, struct log_overwritten_writer b)
{
	return a.started != b.started ? a.started > b.started : a.number > b.number;
}

static void add_writer(struct log_overwritten_cache *cache, struct job *job,
	const struct job_task *task, enum job_stream stream)
{
	const struct log_overwritten_writer writer = {job->number, task->started};
	char *path = log_paths_has_stream(job, stream) ? log_paths_expand(job, task, stream) : NULL;
	size_t at = 0;

	if (path == NULL)
		return;
	if (!map_get(&cache->by_path, path, strlen(path), &at)) {
		map_put(&cache->by_path, job_copy_text(job, path), strlen(path),
			cache->writers.count);
		*ARRAY_PUSH(&cache->writers) = writer;
	} else if (came_later(writer, cache->writers.items[at])) {
		cache->writers.items[at] = writer;
	}
	free(path);
}

/* Loads the recorded jobs from the first that is asked for to a little past the last. */
static bool load_sharers(
	const struct ledger *ledger, struct log_overwritten_cache *cache, struct error *err)
{
	struct job_list *jobs = &cache->jobs;
	struct job_ids recorded = {0};
	uint32_t first = UINT32_MAX, last = 0;
	bool ok = true;

	for (size_t i = 0; i < cache->asked->count; i++) {
		if (cache->asked->items[i].wanted.count > 0) {
			last = cache->asked->items[i].number;
			first = MIN_OF(first, last);
		}
	}
	ledger_list(ledger, LEDGER_ALL, &recorded);
	for (size_t i = 0, past = 0; ok && i < recorded.count && past < SHARERS_MAX; i++) {
		const uint32_t number = recorded.items[i].number;

		past += number > last;
		if (number <= first)
			continue;
		ok = ledger_load(ledger, number, jobs, err);
		if (!has_reusable_name(&jobs->items[jobs->count - 1]))
			job_free(&jobs->items[--jobs->count]);
	}
	free(recorded.items);
	return ok;
}

static bool fill_cache(
	struct cluster *cluster, struct log_overwritten_cache *cache, struct error *err)
{
	cache->filled = load_sharers(&cluster->ledger, cache, err) &&
		refresh_run(
			cluster, &(struct refresh_options){.whole_queue = true}, &cache->jobs, err);
	for (size_t j = 0; cache->filled && j < cache->jobs.count; j++) {
		struct job *job = &cache->jobs.items[j];

		if (job->appends || !has_reusable_name(job))
			continue;
		for (size_t i = 0; i < job->tasks.count; i++) {
			if (log_paths_task_has_logs(job, &job->tasks.items[i])) {
				add_writer(cache, job, &job->tasks.items[i], JOB_STREAM_OUT);
				add_writer(cache, job, &job->tasks.items[i], JOB_STREAM_ERR);
			}
		}
	}
	return cache->filled;
}

void log_overwritten_cache_free(struct log_overwritten_cache *cache)
{
	map_free(&cache->by_path);
	free(cache->writers.items);
	job_list_free(&cache->jobs);
}

static void check_against(
	const struct job *job, struct job_log *log, struct log_overwritten_writer last)
{
	const struct job_task *own = job_status(job, log->index).task;

	if (last.number == job->number ||
		!came_later(last, (struct log_overwritten_writer){job->number, own->started}))
		return;
	log->recheck = false;
	if (log->complete)
		return;
	log->overwritten = own->ended != 0 && last.started >= own->ended;
	log_warning(log->overwritten
			? "job %s has written over %s, the log of job %s; put %%j in the name"
			: "job %s also writes to %s, the log of job %s; put %%j in the name",
		job_id_text(job_id_whole(last.number)).text, log->path,
		job_id_text(job_id_whole(job->number)).text);
}

bool log_overwritten_check(struct cluster *cluster, struct log_overwritten_cache *cache,
	struct job *job, struct error *err)
{
	for (size_t i = 0; i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];
		size_t at = 0;

		if (log->overwritten || !is_at_risk(job, log) || !job_status(job, log->index).ended)
			continue;
		if (!cache->filled && !fill_cache(cluster, cache, err))
			return false;
		if (map_get(&cache->by_path, log->path, strlen(log->path), &at))
			check_against(job, log, cache->writers.items[at]);
	}
	return true;
}

/* Returns true if it warned. */
static bool warn_of_reuse(const struct job *job, enum job_stream stream, const struct job *earlier)
{
	const struct job_task *own = &job->tasks.items[0];
	const struct job_task *theirs = tasks_find(&earlier->tasks, own->index);
	char *path = log_paths_has_stream(job, stream) ? log_paths_expand(job, own, stream) : NULL;

	if (theirs == NULL)
		theirs = job_status(earlier, TASK_ANY).task;

	const bool reused = path != NULL && theirs != NULL && !earlier->fetched &&
		(theirs->ran || !task_is_final(theirs)) && writes_to(earlier, theirs, path);
	if (reused)
		log_warning("the job will write over %s, the log of job %s, which has not been "
			    "fetched in full; put %%j in the name",
			path, job_id_text(job_id_whole(earlier->number)).text);
	free(path);
	return reused;
}

void log_overwritten_warn_before_submit(const struct cluster *cluster, const struct job *job)
{
	struct job_ids open = {0};
	struct error ignored; /* a record that cannot be read is no reason not to submit */
	bool warned = false;

	if (!job->appends && has_reusable_name(job))
		ledger_list(&cluster->ledger, LEDGER_OPEN, &open);
	for (size_t back = 1; !warned && back <= MIN_OF(open.count, SHARERS_MAX); back++) {
		struct job_list earlier = {0};

		warned = ledger_load(&cluster->ledger, open.items[open.count - back].number,
				 &earlier, &ignored) &&
			(warn_of_reuse(job, JOB_STREAM_OUT, earlier.items) ||
				warn_of_reuse(job, JOB_STREAM_ERR, earlier.items));
		job_list_free(&earlier);
	}
	free(open.items);
}
