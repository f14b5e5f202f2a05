/* Asks Slurm about the jobs first, since scancel says nothing of one that it does not know. */
#include "ccsync/ops/cancel.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/adopt.h"
#include "ccsync/jobs/refresh.h"

struct request {
	struct cluster *cluster;
	struct job_ids *ids;
	enum cancel_result *results;
	bool all;
};

static enum cancel_result predict_result(const struct job *job, struct job_id id)
{
	const struct job_status status = job_status(job, id.index);

	if (job->queue != SLURM_REPLY_GIVEN)
		return CANCEL_SENT;
	if (status.task == NULL)
		return CANCEL_UNKNOWN;
	return status.ended || job->forgotten ? CANCEL_ENDED : CANCEL_SENT;
}

/* `name` is one of the clusters that the login node reaches, or "" for its own. */
static bool cancel_on(const struct request *request, const struct job_list *jobs, const char *name,
	struct error *err)
{
	struct job_ids chosen = {0};

	for (size_t i = 0; i < request->ids->count; i++) {
		const struct job_id id = request->ids->items[i];
		const struct job *job = job_list_find(jobs, id.number);

		if (request->results[i] == CANCEL_SENT && strcmp(job->cluster, name) == 0)
			*ARRAY_PUSH(&chosen) = id;
	}
	job_ids_sort(&chosen);

	const bool ok = slurm_cancel(request->cluster->remote, name, &chosen, err);
	free(chosen.items);
	return ok;
}

/* `cancelled` is sorted. */
static void note_cancelled(struct job *job, const struct job_ids *cancelled)
{
	const bool whole = job_ids_have(cancelled, job->number, TASK_ANY);
	struct tasks tasks = {0};

	if (job->parts.cancelled != NULL)
		(void)tasks_add_range(&tasks, &(struct job_task){0}, job->parts.cancelled);
	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];

		if (!task_is_final(task) &&
			(whole || job_ids_have(cancelled, job->number, task->index)))
			*ARRAY_PUSH(&tasks) = *task;
	}
	tasks_sort(&tasks);

	char *text = tasks_range_text(&tasks);
	if (tasks.count > 0)
		job->parts.cancelled = job_copy_text(job, text);
	free(text);
	free(tasks.items);
}

/*
 * Slurm may forget a job before it is asked again, so the ledger notes why it ended. scancel never
 * waits for the ledger's lock, but this does, and then has to read the jobs afresh.
 */
static bool record(
	const struct request *request, struct job_list *jobs, bool locked, struct error *err)
{
	struct ledger *ledger = &request->cluster->ledger;
	struct job_ids cancelled = {0};

	for (size_t i = 0; i < request->ids->count; i++)
		if (request->results[i] == CANCEL_SENT)
			*ARRAY_PUSH(&cancelled) = request->ids->items[i];
	if (!locked)
		job_list_free(jobs);

	bool ok = locked ||
		(ledger_lock(ledger, err) &&
			refresh_ids(request->cluster, cancelled.items, cancelled.count, jobs, NULL,
				err));
	job_ids_sort(&cancelled);
	for (size_t i = 0; ok && i < jobs->count; i++) {
		note_cancelled(&jobs->items[i], &cancelled);
		ok = (jobs->items[i].stored.len == 0 && !jobs->items[i].followed) ||
			ledger_save(ledger, &jobs->items[i], err);
	}
	free(cancelled.items);
	return ok;
}

static bool is_own_and_unfinished(const struct job *job)
{
	const struct job_task *task = job_status(job, TASK_ANY).task;

	return job_is_own(job) && !job->interactive && !job->forgotten && task != NULL &&
		!task_is_final(task);
}

static bool choose_all(
	struct cluster *cluster, struct job_ids *ids, struct job_list *jobs, struct error *err)
{
	const struct refresh_options options = {.whole_queue = true, .adopt = true};

	if (!ledger_load_if(
		    &cluster->ledger, LEDGER_OPEN, SIZE_MAX, is_own_and_unfinished, jobs, err) ||
		!refresh_run(cluster, &options, jobs, err))
		return false;
	if (cluster->queue_error.message[0] != '\0') {
		*err = cluster->queue_error;
		return false;
	}
	ids->count = 0;
	for (size_t i = 0; i < jobs->count; i++)
		if (is_own_and_unfinished(&jobs->items[i]))
			*ARRAY_PUSH(ids) = job_id_whole(jobs->items[i].number);
	return true;
}

static bool cancel(struct remote *remote, void *context, struct error *err)
{
	struct request *request = context;
	struct job_ids *ids = request->ids;
	struct job_list jobs = {0};
	struct strlist names = {0};
	const bool locked = ledger_try_lock(&request->cluster->ledger);
	bool ok = request->all
		? choose_all(request->cluster, ids, &jobs, err)
		: refresh_ids_and_successors(request->cluster, ids, &jobs, NULL, err);

	(void)remote;
	free(request->results);
	request->results = xcalloc(ids->count, sizeof(*request->results));
	for (size_t i = 0; ok && i < ids->count; i++) {
		const struct job *job = job_list_find(&jobs, ids->items[i].number);

		request->results[i] = predict_result(job, ids->items[i]);
		if (request->results[i] == CANCEL_SENT && !strlist_has(&names, job->cluster))
			strlist_add(&names, job->cluster);
	}
	for (size_t i = 0; ok && i < names.count; i++)
		ok = cancel_on(request, &jobs, names.items[i], err);
	if (ok && !request->all)
		adopt_note_successors(request->cluster, &jobs, ids, "cancel");
	if (ok && (locked || names.count > 0) && !record(request, &jobs, locked, err))
		log_warning(
			"the jobs were cancelled, but that is not recorded here: %s", err->message);
	ledger_unlock(&request->cluster->ledger);
	strlist_free(&names);
	job_list_free(&jobs);
	return ok;
}

bool cancel_run(struct cluster *cluster, struct job_ids *ids, enum cancel_result **results,
	struct error *err)
{
	struct request request = {.cluster = cluster, .ids = ids, .all = ids->count == 0};
	const bool ok = remote_retry(cluster->remote, cancel, &request, err);

	*results = request.results;
	return ok;
}

void cancel_choose_remotes(const struct project *project, struct strlist *names)
{
	for (size_t i = 0; i < project->destinations.count; i++) {
		const char *name = project->destinations.items[i].name;
		struct job_list jobs = {0};
		struct ledger ledger;
		struct error ignored;

		ledger_open(&ledger, project, name);
		(void)ledger_load_if(
			&ledger, LEDGER_OPEN, SIZE_MAX, is_own_and_unfinished, &jobs, &ignored);
		if (i == 0 || jobs.count > 0)
			strlist_add(names, name);
		job_list_free(&jobs);
		ledger_close(&ledger);
	}
}
