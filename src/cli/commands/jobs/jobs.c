/* ccsync jobs */
#include "ccsync/cli/commands/jobs/job_session.h"
#include "ccsync/cli/commands/jobs/job_view.h"
#include "ccsync/cli/output.h"

struct looking {
	struct cluster *cluster;
	const struct job_ids *ids;
};

static bool show(struct remote *remote, void *context, struct error *err)
{
	const struct looking *looking = context;
	const bool all = looking->ids->count == 0;
	struct outcome_of_job outcome = {0};
	const bool ok = all ? overview_list(looking->cluster, &outcome.jobs, err)
			    : overview_job(looking->cluster, looking->ids->items[0], &outcome, err);

	(void)remote;
	if (ok && all)
		job_view_list(looking->cluster, &outcome.jobs);
	else if (ok)
		job_view_outcome(looking->cluster, &outcome);
	overview_job_free(&outcome);
	return ok;
}

static int show_on(struct cluster *cluster, struct job_ids *ids, void *context)
{
	struct error err;
	const bool ok = ids->count > 1
		? error_set(&err, ERROR_USAGE, "name the whole array, or one task",
			  "jobs takes no range of tasks")
		: remote_persist(cluster->remote, show, &(struct looking){cluster, ids}, &err);

	(void)context;
	return ok ? STATUS_OK : output_error(&err);
}

static int run(const struct invocation *call)
{
	return job_session_each(call, show_on, NULL);
}

const struct command command_jobs = {
	.name = "jobs",
	.operands = "[JOBID]",
	.summary = "list jobs, or show how one went",
	.description = "Lists your jobs of the last seven days and those in the queue, with their "
		       "state, their time and why they wait. An array is one line.\n\n"
		       "With an id, shows the outcome, the time and memory used against what was "
		       "asked for, and the last lines of the log if the job failed. For an array "
		       "it counts the tasks by state, and gives the `--array` list that runs the "
		       "unsuccessful ones again.",
	.examples =
		(const struct example[]){
			{"ccsync jobs", "the queue and recent jobs"},
			{"ccsync jobs 4811023", "why it failed, and what it used"},
			{0},
		},
	.max_operands = 1,
	.operand_kind = ARGUMENT_JOB,
	.run = run,
};
