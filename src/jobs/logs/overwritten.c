/* A log called train.log belongs to whichever job opened it last. */
#include "ccsync/jobs/logs/overwritten.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/refresh.h"

/* How many of the recorded jobs that came next are looked at. */
enum { SHARERS_MAX = 200 };

static bool is_at_risk(const struct job *job, const struct job_log *log)
{
	return !log->complete && job_wants(job, log->index) && job->naming != JOB_NAMING_NONE &&
		!pattern_is_unique(job->patterns[log->stream]);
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

static bool may_share_names(const struct job *job, const struct job *other)
{
	return other->number != job->number && has_reusable_name(other);
}

static bool load_sharers(struct cluster *cluster, const struct job *job,
	struct log_overwritten_cache *cache, struct error *err)
{
	struct job_list *jobs = &cache->jobs;
	struct job_ids recorded = {0};
	bool ok = true;

	ledger_list(&cluster->ledger, LEDGER_ALL, &recorded);
	for (size_t i = 0, seen = 0; ok && i < recorded.count && seen < SHARERS_MAX; i++) {
		const uint32_t number = recorded.items[i].number;

		seen += number > job->number;
		if (number <= job->number || job_list_find(jobs, number) != NULL)
			continue;
		ok = ledger_load(&cluster->ledger, number, jobs, err);

		struct job *other = &jobs->items[jobs->count - 1];
		if (!may_share_names(job, other))
			job_free(&jobs->items[--jobs->count]);
		else if (!other->forgotten)
			cache->fresh = false;
	}
	free(recorded.items);
	if (ok && !cache->fresh)
		ok = cache->fresh = refresh_run(
			cluster, &(struct refresh_options){.whole_queue = true}, jobs, err);
	return ok;
}

static void check_against(const struct job *job, struct job_log *log, const struct job *other)
{
	const struct job_task *own = job_status(job, log->index).task;
	const struct job_task *same = tasks_find(&other->tasks, log->index);
	const struct job_task *theirs = same != NULL ? same : job_status(other, TASK_ANY).task;

	if (own == NULL || theirs == NULL || other->appends ||
		!log_paths_task_has_logs(other, theirs) || !writes_to(other, theirs, log->path))
		return;
	/* With equal times, the higher id came later. */
	if (theirs->started < own->started ||
		(theirs->started == own->started && other->number < job->number))
		return;
	log->overwritten = own->ended != 0 && theirs->started >= own->ended;
	log_warning(log->overwritten
			? "job %s has written over %s, the log of job %s; put %%j in the name"
			: "job %s also writes to %s, the log of job %s; put %%j in the name",
		job_id_text(job_id_whole(other->number)).text, log->path,
		job_id_text(job_id_whole(job->number)).text);
}

bool log_overwritten_check(struct cluster *cluster, struct log_overwritten_cache *cache,
	struct job *job, struct error *err)
{
	const struct job_list *others = &cache->jobs;
	bool loaded = false, ok = true;

	for (size_t i = 0; ok && i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];

		if (log->tried || !is_at_risk(job, log) || !job_status(job, log->index).ended)
			continue;
		ok = loaded || load_sharers(cluster, job, cache, err);
		loaded = true;
		for (size_t r = 0; ok && r < others->count && !log->overwritten; r++)
			if (may_share_names(job, &others->items[r]))
				check_against(job, log, &others->items[r]);
	}
	return ok;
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
