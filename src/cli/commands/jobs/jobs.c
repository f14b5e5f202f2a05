/* ccsync jobs */
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "cli/commands/jobs/job_session.h"
#include "cli/commands/jobs/job_view.h"
#include "cli/output.h"

struct showing {
	struct job_view_filter filter;
	json_t *json;
};

static int show(const struct cluster *cluster, const struct job_ids *ids,
	const struct jobs_details *details, const struct showing *showing)
{
	int status = STATUS_OK;

	if (ids->count == 0)
		job_view_list(cluster, &details->jobs, showing->filter, showing->json);
	for (size_t i = 0; i < details->count; i++) {
		const struct jobs_detail *detail = &details->items[i];

		if (detail->job == NULL) {
			status = job_session_worse(status, output_error(&detail->problem));
		} else if (!showing->filter.failed ||
			job_went_wrong(detail->job, detail->id.index)) {
			if (json_array_size(showing->json) > 0)
				output_line("%s", "");
			job_view_detail(cluster, detail, showing->filter, showing->json);
		}
	}
	return status;
}

/* A program that reads JSON gets only the error, so that it cannot take old states for new. */
static int show_recorded(struct cluster *cluster, struct job_ids *ids, void *showing)
{
	struct jobs_details details = {0};

	if (!output_wants_json() &&
		(ids->count == 0 ? jobs_recall_list(&cluster->ledger, &details.jobs)
				 : jobs_recall(&cluster->ledger, ids, &details))) {
		log_warning("what follows was last recorded here, and may be out of date");
		(void)show(cluster, ids, &details, showing);
	}
	jobs_details_free(&details);
	return STATUS_OK;
}

static int show_on(struct cluster *cluster, struct job_ids *ids, void *showing)
{
	struct jobs_details details = {0};
	struct error err;

	remote_give_up_early(cluster->remote);

	const bool ok = ids->count == 0 ? jobs_list(cluster, &details.jobs, &err)
					: jobs_describe(cluster, ids, &details, &err);
	const int status = ok ? show(cluster, ids, &details, showing) : output_error(&err);

	if (!ok && slurm_lost_link(&err))
		(void)show_recorded(cluster, ids, showing);
	jobs_details_free(&details);
	return status;
}

static int run(const struct invocation *call)
{
	struct showing showing = {
		{.all = invocation_has(call, "all"), .failed = invocation_has(call, "failed")},
		json_array()};
	const int status = job_session_each_or(call, show_on, show_recorded, &showing);

	if (call->operands.count != 1 || strchr(call->operands.items[0], '[') != NULL ||
		showing.filter.failed)
		return job_session_finish(status, showing.json);
	if (json_array_size(showing.json) > 0)
		output_json(json_incref(json_array_get(showing.json, 0)));
	json_decref(showing.json);
	return status;
}

const struct command command_jobs = {
	.name = "jobs",
	.operands = "[JOBID...]",
	.summary = "list jobs or show how they went, from squeue and sacct",
	.description =
		"Lists your jobs of the last seven days and those in the queue, with their "
		"state, their time and why they wait. An array is one line. In a project it "
		"lists that project's jobs, and counts the others.\n\n"
		"With ids, shows each outcome, the time and memory used against what was "
		"asked for, and the last lines of the log if the job failed. For an array "
		"it counts the tasks by state, and gives the `--array` list that runs the "
		"unsuccessful ones again. For a sweep it lists each task with its values, "
		"its state and the last line of its log.\n\n"
		"In every command, the id `last` is the job that the project last submitted.",
	.options =
		(const struct command_option[]){
			{.name = "all",
				.letter = 'a',
				.help = "also list the jobs of other projects"},
			{.name = "failed", .help = "show only what ended without success"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync jobs", "the queue and recent jobs"},
			{"ccsync jobs 4811023", "why it failed, and what it used"},
			{"ccsync jobs --failed last", "the tasks of the last sweep that failed"},
			{0},
		},
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_JOB,
	.run = run,
};
