/* Lists jobs, and describes one. */
#include "ccsync/ops/jobs.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/os/clock.h"

enum { RECORDS_LISTED_MAX = 100 };

struct request {
	struct cluster *cluster;
	const struct job_ids *ids;
	struct jobs_details *details;
};

/* Accounting's list does not reach back to an older job, which would look lost. */
static bool is_recent(const struct job *job)
{
	return job->tasks.count > 0 &&
		clock_wall_seconds() - job->first_seen < (int64_t)JOBS_LIST_DAYS * SECONDS_PER_DAY;
}

/* Without accounting, the ledger is all that knows of recent jobs. */
static bool load_recent(const struct cluster *cluster, struct job_list *jobs, struct error *err)
{
	const bool ok = ledger_load_if(
		&cluster->ledger, LEDGER_ALL, RECORDS_LISTED_MAX, is_recent, jobs, err);

	for (size_t i = 0; i < jobs->count; i++)
		jobs->items[i].forgotten = true;
	return ok;
}

static bool list(struct remote *remote, void *context, struct error *err)
{
	const struct request *request = context;
	struct cluster *cluster = request->cluster;
	struct job_list *jobs = &request->details->jobs;
	const struct refresh_options options = {
		.whole_queue = true, .adopt = true, .hours = JOBS_LIST_DAYS * 24};

	job_list_free(jobs);

	const bool locked = ledger_try_lock(&cluster->ledger);
	bool ok = load_recent(cluster, jobs, err) && refresh_run(cluster, &options, jobs, err);

	if (ok && cluster->queue_error.message[0] != '\0') {
		*err = cluster->queue_error;
		ok = false;
	}
	if (ok && cluster->accounting == SLURM_REPLY_DOWN)
		log_warning(
			"Slurm's accounting on %s does not answer, so ended jobs may be missing",
			remote_label(remote));
	/* Of other jobs, only the controller's are worth a new record: it knows their logs' names.
	 */
	for (size_t i = 0; ok && locked && i < jobs->count; i++)
		if (!jobs->items[i].forgotten || jobs->items[i].stored.len > 0 ||
			jobs->items[i].followed)
			ok = ledger_save(&cluster->ledger, &jobs->items[i], err);
	ledger_unlock(&cluster->ledger);
	for (size_t i = jobs->count; i-- > 0;) {
		if (jobs->items[i].tasks.count == 0) {
			job_free(&jobs->items[i]);
			jobs->items[i] = jobs->items[--jobs->count];
		}
	}
	job_list_sort(jobs);
	return ok;
}

bool jobs_list(struct cluster *cluster, struct job_list *jobs, struct error *err)
{
	struct jobs_details details = {0};
	const bool ok = remote_retry(cluster->remote, list,
		&(struct request){.cluster = cluster, .details = &details}, err);

	*jobs = details.jobs;
	return ok;
}

static bool is_asked_for(const struct jobs_detail *detail, const struct job_task *task)
{
	return detail->id.index == TASK_ANY || detail->id.index == task->index;
}

/* Returns the task whose log best shows what went wrong, or NULL. */
static const struct job_task *sum_up(struct jobs_detail *detail)
{
	const struct job *job = detail->job;
	const struct job_task *shown = NULL;
	struct tasks again = {0};

	sweep_restore(&detail->sweep, &job->parts.sweep);
	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];

		if (!is_asked_for(detail, task))
			continue;
		detail->longest = MAX_OF(detail->longest, task->elapsed);
		if (task_ended_badly(task))
			*ARRAY_PUSH(&again) = *task;
		if (job_went_wrong(job, task->index) && log_paths_task_has_logs(job, task) &&
			(shown == NULL || task == detail->status.task))
			shown = task;
	}
	if (job->kind == JOB_ARRAY && again.count > 0)
		detail->rerun = tasks_range_text(&again);
	free(again.items);
	return shown;
}

static bool read_endings(struct cluster *cluster, struct job_list *jobs, struct jobs_detail *detail,
	const struct job_task *failed, struct error *err)
{
	struct job *job = job_list_find(jobs, detail->id.number);

	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];

		if (task == failed ||
			(detail->sweep.count > 0 && task->ran && is_asked_for(detail, task)))
			*ARRAY_PUSH(&detail->endings) = (struct log_ending){.index = task->index,
				.preferred = job_went_wrong(job, task->index) ? JOB_STREAM_ERR
									      : JOB_STREAM_OUT};
	}
	if (failed != NULL)
		detail->failure = log_endings_find(&detail->endings, failed->index);
	return detail->endings.count == 0 ||
		log_endings_read(cluster, jobs, job, &detail->endings, err);
}

/* Without the controller, the ledger is right only about a job that it saw end. */
static bool is_known(
	const struct cluster *cluster, const struct job *job, const struct job_task *task)
{
	return task != NULL &&
		(!job_may_be_stale(job) || cluster->accounting == SLURM_REPLY_GIVEN ||
			task_is_final(task));
}

static bool describe_one(struct cluster *cluster, struct job_list *jobs, struct jobs_detail *detail,
	struct error *err)
{
	const struct job *job = job_list_find(jobs, detail->id.number);

	detail->status = job_status(job, detail->id.index);
	if (!is_known(cluster, job, detail->status.task))
		return !refresh_unknown_error(cluster, job, detail->id, &detail->problem);
	if (job_may_be_stale(job))
		log_warning("%s; this is the job as it was last recorded",
			cluster->queue_error.message);
	detail->job = job;
	return read_endings(cluster, jobs, detail, sum_up(detail), err);
}

static bool describe(struct remote *remote, void *context, struct error *err)
{
	const struct request *request = context;
	struct cluster *cluster = request->cluster;
	struct jobs_details *details = request->details;
	const struct job_ids *ids = request->ids;
	struct slurm_usages usages = {0};

	(void)remote;
	jobs_details_free(details);

	const bool locked = ledger_try_lock(&cluster->ledger);
	bool ok = refresh_ids(cluster, ids->items, ids->count, &details->jobs, &usages, err) &&
		(!locked || ledger_save_all(&cluster->ledger, &details->jobs, err));

	ledger_unlock(&cluster->ledger);
	for (size_t i = 0; ok && i < ids->count; i++) {
		struct jobs_detail *detail = ARRAY_PUSH(details);

		detail->id = ids->items[i];
		detail->usage = rows_sum_usage(&usages, detail->id);
		ok = describe_one(cluster, &details->jobs, detail, err);
	}
	free(usages.items);
	return ok;
}

bool jobs_describe(struct cluster *cluster, const struct job_ids *ids, struct jobs_details *details,
	struct error *err)
{
	return remote_retry(cluster->remote, describe,
		&(struct request){.cluster = cluster, .ids = ids, .details = details}, err);
}

bool jobs_recall_list(const struct ledger *ledger, struct job_list *jobs)
{
	struct error ignored;

	job_list_free(jobs);
	return ledger_load_if(ledger, LEDGER_ALL, RECORDS_LISTED_MAX, is_recent, jobs, &ignored) &&
		jobs->count > 0;
}

bool jobs_recall(
	const struct ledger *ledger, const struct job_ids *ids, struct jobs_details *details)
{
	struct error ignored;

	if (!ledger_load_all(ledger, ids, &details->jobs, &ignored))
		return false;
	for (size_t i = 0; i < ids->count; i++) {
		const struct job *job = job_list_find(&details->jobs, ids->items[i].number);
		const struct job_status status = job_status(job, ids->items[i].index);

		if (status.task == NULL)
			continue;

		struct jobs_detail *detail = ARRAY_PUSH(details);
		*detail = (struct jobs_detail){.id = ids->items[i], .job = job, .status = status};
		(void)sum_up(detail);
	}
	return details->count > 0;
}

void jobs_details_free(struct jobs_details *details)
{
	for (size_t i = 0; i < details->count; i++) {
		free(details->items[i].rerun);
		sweep_free(&details->items[i].sweep);
		log_endings_free(&details->items[i].endings);
	}
	free(details->items);
	job_list_free(&details->jobs);
	*details = (struct jobs_details){0};
}
