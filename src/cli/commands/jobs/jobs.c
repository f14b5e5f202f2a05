/* ccsync jobs */
#include "ccsync/base/log.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "cli/commands/jobs/job_session.h"
#include "cli/commands/jobs/job_view.h"
#include "cli/output.h"

static bool show_all(struct cluster *cluster, struct error *err)
{
	struct job_list jobs = {0};
	const bool ok = jobs_list(cluster, &jobs, err);

	if (ok)
		job_view_list(cluster, &jobs);
	job_list_free(&jobs);
	return ok;
}

static bool show_one(struct cluster *cluster, const struct job_ids *ids, struct error *err)
{
	if (ids->count > 1)
		return error_set(err, ERROR_USAGE, "name the whole array, or one task",
			"jobs takes no range of tasks");

	struct jobs_detail detail;
	const bool ok = jobs_describe(cluster, ids->items[0], &detail, err);

	if (ok)
		job_view_detail(cluster, &detail);
	jobs_detail_free(&detail);
	return ok;
}

/* A program that reads JSON gets only the error, so that it cannot take old states for new. */
static int show_recorded(struct cluster *cluster, struct job_ids *ids, void *context)
{
	struct jobs_detail detail = {0};

	(void)context;
	if (!output_wants_json() &&
		(ids->count == 0 ? jobs_recall_list(&cluster->ledger, &detail.jobs)
				 : jobs_recall(&cluster->ledger, ids->items[0], &detail))) {
		log_warning("what follows was last recorded here, and may be out of date");
		if (ids->count == 0)
			job_view_list(cluster, &detail.jobs);
		else
			job_view_detail(cluster, &detail);
	}
	jobs_detail_free(&detail);
	return STATUS_OK;
}

static int show_on(struct cluster *cluster, struct job_ids *ids, void *context)
{
	struct error err;

	remote_give_up_early(cluster->remote);
	if (ids->count == 0 ? show_all(cluster, &err) : show_one(cluster, ids, &err))
		return STATUS_OK;

	const int status = output_error(&err);
	if (slurm_lost_link(&err))
		(void)show_recorded(cluster, ids, context);
	return status;
}

static int run(const struct invocation *call)
{
	return job_session_each_or(call, show_on, show_recorded, NULL);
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
		(const struct command_example[]){
			{"ccsync jobs", "the queue and recent jobs"},
			{"ccsync jobs 4811023", "why it failed, and what it used"},
			{0},
		},
	.max_operands = 1,
	.operand_kind = ARGUMENT_JOB,
	.run = run,
};
