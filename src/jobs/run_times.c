/* Reads every record of a ledger, one at a time. */
#include "ccsync/jobs/run_times.h"

#include <stdlib.h>

#include "ccsync/jobs/ledger.h"

/* A task that waited when it was last seen may have started at any time since. */
static int64_t start_of(const struct job *job, const struct job_task *task)
{
	if (task->ran && task->started != 0 && task->restarts == 0)
		return task->started;
	return job->submitted != 0 ? job->submitted : task->submitted;
}

static int64_t end_of(const struct job *job, const struct job_task *task)
{
	if (!task_is_final(task))
		return RETENTION_UNFINISHED;
	return task->ended != 0 ? task->ended : job->gone_since;
}

static void add_span(const struct job *job, struct retention_jobs *spans)
{
	struct retention_job span = {.start = INT64_MAX};

	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];

		if (task->ran || task_state(task) != TASK_STATE_CANCELLED) {
			span.start = MIN_OF(span.start, start_of(job, task));
			span.end = MAX_OF(span.end, end_of(job, task));
		}
	}
	if (span.end != 0)
		*ARRAY_PUSH(spans) = span;
}

void run_times_list(const struct project *project, const char *remote, struct retention_jobs *spans)
{
	struct ledger ledger;
	struct job_ids ids = {0};
	struct error ignored;

	ledger_open(&ledger, project, remote);
	ledger_list(&ledger, LEDGER_ALL, &ids);
	for (size_t i = 0; i < ids.count; i++) {
		struct job_list jobs = {0};

		if (ledger_load(&ledger, ids.items[i].number, &jobs, &ignored) &&
			jobs.items->followed)
			add_span(jobs.items, spans);
		job_list_free(&jobs);
	}
	free(ids.items);
	ledger_close(&ledger);
}
