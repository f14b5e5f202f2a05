/* Tells the open jobs that will end by themselves from those that would be waited for in vain. */
#include "ccsync/jobs/awaited.h"

#include <stdlib.h>

#include "jobs/slurm/dependency.h"

bool awaited_has_steps(const struct job *job)
{
	return job->fetched &&
		(job->parts.results_due ||
			(job->hook == JOB_HOOK_DUE && job->parts.hook_problem == NULL));
}

static size_t count_tasks(const struct job *job, bool (*passes)(const struct job_task *))
{
	size_t count = 0;

	for (size_t i = 0; i < job->tasks.count; i++)
		count += passes(&job->tasks.items[i]);
	return count;
}

/* True if every task that has not ended passes, and there is such a task. */
static bool are_all_others(const struct job *job, bool (*passes)(const struct job_task *))
{
	const size_t others = job->tasks.count - count_tasks(job, task_is_final);

	return others > 0 && count_tasks(job, passes) == others;
}

bool awaited_is_stalled(const struct job *job)
{
	return are_all_others(job, task_is_stalled);
}

static bool is_listed(const void *stalled, uint32_t number)
{
	return job_ids_have(stalled, number, TASK_ANY);
}

static bool waits_in_vain(const struct job *job, const struct job_ids *stalled)
{
	return awaited_is_stalled(job) ||
		(are_all_others(job, task_is_queued) &&
			dependency_is_blocked(job->parts.dependency, is_listed, stalled));
}

/* A log that could not be read is left to pull-logs. */
static bool needs_question(const struct job *job)
{
	return job->fetched ? awaited_has_steps(job)
			    : job->tasks.count > 0 && job->parts.logs_problem == NULL;
}

bool awaited_load(struct awaited *awaited, const struct ledger *ledger, struct error *err)
{
	struct job_list jobs = {0};
	struct job_ids stalled = {0};
	const bool ok = ledger_load_if(ledger, LEDGER_OPEN, SIZE_MAX, job_is_open, &jobs, err);

	*awaited = (struct awaited){.since = INT64_MAX};
	/* A job is submitted after those that it waits for. */
	for (size_t i = 0; ok && i < jobs.count; i++) {
		const struct job *job = &jobs.items[i];

		if (waits_in_vain(job, &stalled)) {
			*ARRAY_PUSH(&stalled) = job_id_whole(job->number);
		} else if (awaited_has_steps(job) &&
			ledger_is_marked(ledger, LEDGER_UNREPORTED, job->number)) {
			*ARRAY_PUSH(&awaited->fetched) = job_id_whole(job->number);
		} else if (needs_question(job)) {
			awaited->jobs++;
			awaited->since = MIN_OF(awaited->since, job->first_seen);
		}
	}
	free(stalled.items);
	job_list_free(&jobs);
	return ok;
}

void awaited_free(struct awaited *awaited)
{
	free(awaited->fetched.items);
	*awaited = (struct awaited){0};
}
