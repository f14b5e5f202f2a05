/* Lists jobs, and describes one. */
#include "ccsync/ops/jobs.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/logs/find.h"
#include "ccsync/jobs/logs/overwritten.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/query.h"

enum { RECORDS_LISTED_MAX = 100, LAST_LINES = 10, LAST_BYTES = 32 * 1024 };

struct request {
	struct cluster *cluster;
	struct job_id id;
	struct jobs_detail *detail;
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
	struct job_list *jobs = &request->detail->jobs;
	const struct refresh_options options = {
		.whole_queue = true, .adopt = true, .days = JOBS_LIST_DAYS};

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
	/* Only the controller's jobs are worth a new record: it knows the names of their logs. */
	for (size_t i = 0; ok && locked && i < jobs->count; i++)
		if (!jobs->items[i].forgotten || jobs->items[i].stored.len > 0)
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
	struct jobs_detail detail = {0};
	const bool ok = remote_retry(cluster->remote, list,
		&(struct request){.cluster = cluster, .detail = &detail}, err);

	*jobs = detail.jobs;
	return ok;
}

static bool ended_badly(const struct job_task *task)
{
	return task_is_final(task) && task_state(task) != TASK_STATE_COMPLETED;
}

/* Returns the task whose log best shows what went wrong, or NULL. */
static const struct job_task *sum_up(struct jobs_detail *detail)
{
	const struct job *job = detail->job;
	const struct job_task *shown = NULL;
	struct tasks again = {0};

	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];

		if (detail->id.index != TASK_ANY && detail->id.index != task->index)
			continue;
		detail->longest = MAX_OF(detail->longest, task->elapsed);
		if (ended_badly(task))
			*ARRAY_PUSH(&again) = *task;
		if (ended_badly(task) && log_paths_task_has_logs(job, task) &&
			(shown == NULL || task == detail->status.task))
			shown = task;
	}
	if (job->kind == JOB_ARRAY && again.count > 0)
		detail->rerun = tasks_range_text(&again);
	free(again.items);
	return shown;
}

/* Reads the start of each log, and keeps one that is not empty: standard error if it can. */
static bool pick_log(
	struct tree *tree, struct job *job, struct tree_reading *pick, struct error *err)
{
	struct tree_reading *readings = xcalloc(job->logs.count, sizeof(*readings));
	size_t count = 0;

	for (size_t i = 0; i < job->logs.count; i++)
		if (job_wants(job, job->logs.items[i].index))
			readings[count++] = (struct tree_reading){
				.path = job->logs.items[i].path + 1, .length = LAST_BYTES};

	const bool ok = tree_read(tree, readings, count, err);
	for (size_t i = 0, at = 0; i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];

		if (!job_wants(job, log->index))
			continue;

		struct tree_reading *reading = &readings[at++];
		log->expected = reading->fault != FAULT_NONE;
		if (ok && !log->overwritten && reading->data.len > 0 &&
			(pick->path == NULL || log->stream == JOB_STREAM_ERR)) {
			buf_free(&pick->data);
			*pick = *reading;
		} else {
			buf_free(&reading->data);
		}
	}
	free(readings);
	return ok;
}

static bool read_end(struct tree *tree, struct tree_reading *reading, struct error *err)
{
	if (reading->stamp.size <= LAST_BYTES)
		return true;
	reading->offset = reading->stamp.size - LAST_BYTES;
	buf_free(&reading->data);
	return tree_read(tree, reading, 1, err);
}

/* A progress bar rewrites its line with carriage returns; only its last form is kept. */
static void keep_last_lines(struct strlist *lines, struct tree_reading *reading)
{
	struct strlist all = {0};

	for (size_t i = 0; i < reading->data.len; i++)
		if (reading->data.data[i] == '\0')
			reading->data.data[i] = ' ';

	char *rest = buf_string(&reading->data);
	for (const char *line; (line = text_next_line(&rest)) != NULL;)
		strlist_add(&all, strrchr(line, '\r') != NULL ? strrchr(line, '\r') + 1 : line);

	const size_t cut = reading->offset > 0 && all.count > 1;
	for (size_t i = MAX_OF(all.count - MIN_OF(all.count, LAST_LINES), cut); i < all.count; i++)
		strlist_add(lines, all.items[i]);
	strlist_free(&all);
}

static bool read_last_lines(
	struct cluster *cluster, struct job *job, struct jobs_detail *detail, struct error *err)
{
	struct tree *tree = NULL;
	struct tree_reading reading = {0};
	struct log_overwritten_cache sharers = {.asked = &detail->jobs};
	bool ok = cluster_tree(cluster, &tree, err) &&
		log_find_guess_patterns(cluster, tree, job, err);

	log_find_by_patterns(job);
	for (size_t i = 0; i < job->logs.count; i++)
		job->logs.items[i].complete = false; /* it is the cluster's file that is read */
	ok = ok && log_overwritten_check(cluster, &sharers, job, err) &&
		pick_log(tree, job, &reading, err);
	if (ok && reading.path == NULL)
		ok = log_find_by_search(cluster, tree, job, err) &&
			pick_log(tree, job, &reading, err);
	if (ok && reading.path != NULL) {
		ok = read_end(tree, &reading, err);
		detail->log = xasprintf("/%s", reading.path);
		keep_last_lines(&detail->last_lines, &reading);
	}
	buf_free(&reading.data);
	log_overwritten_cache_free(&sharers);
	tree_free(tree);
	return ok || !slurm_lost_link(err);
}

/* Without the controller, the ledger is right only about a job that it saw end. */
static bool is_known(
	const struct cluster *cluster, const struct job *job, const struct job_task *task)
{
	return task != NULL &&
		(!job_may_be_stale(job) || cluster->accounting == SLURM_REPLY_GIVEN ||
			task_is_final(task));
}

static bool describe(struct remote *remote, void *context, struct error *err)
{
	const struct request *request = context;
	struct cluster *cluster = request->cluster;
	struct jobs_detail *detail = request->detail;
	struct job_id id = request->id;

	(void)remote;
	jobs_detail_free(detail);

	const bool locked = ledger_try_lock(&cluster->ledger);
	const bool ok = refresh_ids(cluster, &id, 1, &detail->jobs, &detail->usage, err) &&
		(!locked || ledger_save_all(&cluster->ledger, &detail->jobs, err));

	ledger_unlock(&cluster->ledger);
	if (!ok)
		return false;

	struct job *job = job_list_find(&detail->jobs, id.number);
	detail->id = id;
	detail->job = job;
	detail->status = job_status(job, id.index);
	if (!is_known(cluster, job, detail->status.task))
		return refresh_unknown_error(cluster, job, id, err);
	if (job_may_be_stale(job))
		log_warning("%s; this is the job as it was last recorded",
			cluster->queue_error.message);

	const struct job_task *failed = sum_up(detail);
	if (failed != NULL)
		*ARRAY_PUSH(&job->wanted) = (struct job_id){
			.number = job->number, .index = failed->index, .kind = job->kind};
	return failed == NULL || read_last_lines(cluster, job, detail, err);
}

bool jobs_describe(
	struct cluster *cluster, struct job_id id, struct jobs_detail *detail, struct error *err)
{
	*detail = (struct jobs_detail){0};
	return remote_retry(cluster->remote, describe,
		&(struct request){.cluster = cluster, .id = id, .detail = detail}, err);
}

bool jobs_recall_list(const struct ledger *ledger, struct job_list *jobs)
{
	struct error ignored;

	job_list_free(jobs);
	return ledger_load_if(ledger, LEDGER_ALL, RECORDS_LISTED_MAX, is_recent, jobs, &ignored) &&
		jobs->count > 0;
}

bool jobs_recall(const struct ledger *ledger, struct job_id id, struct jobs_detail *detail)
{
	struct error ignored;

	*detail = (struct jobs_detail){.id = id};
	if (!ledger_load(ledger, id.number, &detail->jobs, &ignored))
		return false;
	detail->job = detail->jobs.items;
	detail->status = job_status(detail->job, id.index);
	(void)sum_up(detail);
	return detail->status.task != NULL;
}

void jobs_detail_free(struct jobs_detail *detail)
{
	free(detail->rerun);
	free(detail->log);
	strlist_free(&detail->last_lines);
	job_list_free(&detail->jobs);
	*detail = (struct jobs_detail){0};
}
