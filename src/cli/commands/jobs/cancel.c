/* ccsync cancel */
#include <stdlib.h>

#include "ccsync/jobs/refresh.h"
#include "ccsync/ops/cancel.h"
#include "cli/commands/jobs/job_session.h"
#include "cli/output.h"

static int show(
	const struct cluster *cluster, struct job_id id, enum cancel_result result, json_t *json)
{
	static const char *const words[] = {[CANCEL_SENT] = "cancelled",
		[CANCEL_ENDED] = "ended",
		[CANCEL_UNKNOWN] = "unknown"};
	const struct short_text name = job_id_text(id);
	struct error err;

	(void)json_array_append_new(json,
		json_pack("{s:s, s:o, s:s}", "id", name.text, "remote",
			json_text(cluster->destination->name), "result", words[result]));
	if (result != CANCEL_UNKNOWN) {
		output_line("%s: %s", name.text,
			result == CANCEL_SENT ? "cancelled" : "had already ended");
		return STATUS_OK;
	}
	(void)refresh_no_such_job_error(cluster, id, &err);
	return output_error(&err);
}

static int cancel_on(struct cluster *cluster, struct job_ids *ids, void *json)
{
	enum cancel_result *results = NULL;
	struct error err;
	const bool ok = cancel_run(cluster, ids, &results, &err);
	int status = ok ? STATUS_OK : output_error(&err);

	for (size_t i = 0; ok && i < ids->count; i++)
		status = job_session_worse(status, show(cluster, ids->items[i], results[i], json));
	free(results);
	return status;
}

static int run(const struct invocation *call)
{
	json_t *jobs = json_array();

	return job_session_finish(job_session_each(call, cancel_on, jobs), jobs);
}

const struct command command_cancel = {
	.name = "cancel",
	.operands = "JOBID...",
	.summary = "cancel jobs",
	.description = "Cancels jobs, whole arrays or single tasks with `scancel`, each on the "
		       "remote that it was submitted to. An id that Slurm does not know is an "
		       "error; a job that has already ended is not.",
	.examples =
		(const struct command_example[]){
			{"ccsync cancel 4811023", "a job, or all of an array"},
			{"ccsync cancel '4811023_[5-20]'", "some tasks of an array"},
			{0},
		},
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_JOB,
	.run = run,
};
