/* ccsync cancel */
#include <stdlib.h>

#include "ccsync/base/log.h"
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
	if (ok && ids->count == 0)
		log_note("%s: this project has no job in the queue", cluster->destination->name);
	free(results);
	return status;
}

/* Adds the remotes that --all visits. */
static bool plan_all(const struct invocation *call, struct strlist *remotes, struct error *err)
{
	struct project project = {0};
	const struct destination *destination = NULL;

	if (call->operands.count > 0)
		return error_set(err, ERROR_USAGE, "leave out either the ids or --all",
			"cancel --all takes no ids");

	const bool ok = project_open(&project, err) &&
		(project.root != NULL ||
			error_set(err, ERROR_USAGE, "change to the project, or give the jobs' ids",
				"cancel --all is for a project's jobs, and this folder is in no "
				"project")) &&
		project_destination(&project, call->remote, false, &destination, err);

	if (ok && call->remote != NULL)
		strlist_add(remotes, call->remote);
	else if (ok)
		cancel_choose_remotes(&project, remotes);
	project_free(&project);
	return ok;
}

static int cancel_all(const struct invocation *call, json_t *jobs)
{
	struct invocation on_one = *call;
	struct strlist remotes = {0};
	struct error err;
	int status = plan_all(call, &remotes, &err) ? STATUS_OK : output_error(&err);

	for (size_t i = 0; i < remotes.count; i++) {
		on_one.remote = remotes.items[i];
		status = job_session_worse(status, job_session_each(&on_one, cancel_on, jobs));
	}
	strlist_free(&remotes);
	return status;
}

static int run(const struct invocation *call)
{
	const bool all = invocation_has(call, "all");
	struct error err;

	if (!all && call->operands.count == 0) {
		(void)error_set(&err, ERROR_USAGE, "`ccsync cancel --help` shows how to use it",
			"cancel needs JOBID... or --all");
		return output_error(&err);
	}

	json_t *jobs = json_array();
	return job_session_finish(
		all ? cancel_all(call, jobs) : job_session_each(call, cancel_on, jobs), jobs);
}

const struct command command_cancel = {
	.name = "cancel",
	.operands = "JOBID... | --all",
	.summary = "cancel jobs",
	.description = "Cancels jobs, whole arrays or single tasks with `scancel`, each on the "
		       "remote that it was submitted to. An id that Slurm does not know is an "
		       "error; a job that has already ended is not.",
	.options =
		(const struct command_option[]){
			{.name = "all", .help = "cancel this project's jobs, and no others"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync cancel 4811023", "a job, or all of an array"},
			{"ccsync cancel '4811023_[5-20]'", "some tasks of an array"},
			{"ccsync cancel last", "the job that you have just submitted"},
			{0},
		},
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_JOB,
	.run = run,
};
