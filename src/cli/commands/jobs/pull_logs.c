/* ccsync pull-logs */
#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/cli/commands/jobs/job_session.h"
#include "ccsync/cli/output.h"

struct pulling {
	const struct invocation *call;
	json_t *jobs;
};

static int pull_from(struct cluster *cluster, struct job_ids *ids, void *context)
{
	const struct pulling *pulling = context;
	const struct collect_options options = {.ids = ids,
		.wait = invocation_has(pulling->call, "wait"),
		.follow = invocation_has(pulling->call, "follow"),
		.folder = invocation_value(pulling->call, "output"),
		.hook = invocation_value(pulling->call, "hook")};

	return job_session_collect(cluster, options, pulling->jobs);
}

static bool is_connected(const struct destination *destination)
{
	struct remote_options options = destination->ssh;
	struct remote *remote = NULL;
	struct error ignored;

	options.login = REMOTE_LOGIN_EXISTING;
	if (!remote_open(&remote, &options, &ignored))
		return false;
	remote_close(remote);
	return true;
}

static size_t count_open_jobs(const struct project *project, const char *remote)
{
	struct ledger ledger;
	struct job_ids open = {0};

	ledger_open(&ledger, project, remote);
	ledger_list(&ledger, LEDGER_OPEN, &open);
	ledger_close(&ledger);
	free(open.items);
	return open.count;
}

/* Each login costs a tap on a phone, so there is one only if no remote is connected. */
static void choose_remotes(const struct project *project, struct strlist *names)
{
	const struct destination *all = project->destinations.items;

	for (size_t i = 0; i < project->destinations.count; i++)
		if (is_connected(&all[i]))
			strlist_add(names, all[i].name);
	for (size_t i = 0; i < project->destinations.count; i++) {
		const size_t open =
			strlist_has(names, all[i].name) ? 0 : count_open_jobs(project, all[i].name);

		if (open > 0 && names->count == 0)
			strlist_add(names, all[i].name);
		else if (open > 0)
			log_note("%s is not connected; `ccsync pull-logs -R %s` fetches the logs "
				 "of its %zu job%s",
				all[i].name, all[i].name, open, text_plural(open));
	}
}

static int pull_everywhere(struct pulling *pulling)
{
	struct invocation call = *pulling->call;
	struct project project = {0};
	struct strlist names = {0};
	struct error err;
	int status = project_open(&project, &err) ? STATUS_OK : output_error(&err);

	if (status == STATUS_OK && project.destinations.count > 1)
		choose_remotes(&project, &names);
	if (status == STATUS_OK && names.count == 0)
		status = job_session_each(&call, pull_from, pulling);
	for (size_t i = 0; i < names.count; i++) {
		call.remote = names.items[i];
		status = job_session_worse(status, job_session_each(&call, pull_from, pulling));
	}
	strlist_free(&names);
	project_free(&project);
	return status;
}

static int run(const struct invocation *call)
{
	struct pulling pulling = {call, json_array()};
	const int status = call->operands.count == 0 && call->remote == NULL
		? pull_everywhere(&pulling)
		: job_session_each(call, pull_from, &pulling);

	return job_session_finish(status, pulling.jobs);
}

const struct command command_pull_logs = {
	.name = "pull-logs",
	.operands = "[JOBID...]",
	.summary = "fetch the logs of jobs",
	.description =
		"Fetches each job's standard output and error into `slurm-logs/REMOTE/JOBID/`, and "
		"prints their paths. It finds them whatever they are called, also for jobs that "
		"were submitted by hand or ended long ago, and transfers only what is new. `123` "
		"means a whole array, and `123_4` one task.\n\n"
		"With no id, it fetches the logs of this project's jobs that are not yet complete "
		"here, from every remote that is connected.\n\n"
		"Once a job has ended and its logs are here, the executable "
		"`.ccsync/hooks/post-job` runs, once for each job. With `--wait` or `--follow`, "
		"the exit status is 5 unless every task completed; Ctrl-C leaves the job running.",
	.options =
		(const struct option_spec[]){
			{"wait", 0, NULL, "wait until the jobs have ended", ARGUMENT_TEXT},
			{"follow", 'f', NULL, "wait, and print the logs' text as it comes",
				ARGUMENT_TEXT},
			{"output", 'o', "DIR", "put the logs in this folder", ARGUMENT_LOCAL_PATH},
			{"hook", 0, "CMD", "run this shell command for each job that has ended",
				ARGUMENT_TEXT},
			{0},
		},
	.examples =
		(const struct example[]){
			{"ccsync pull-logs 4811023", "fetch what the job has written so far"},
			{"ccsync pull-logs 4811023 --follow", "watch its log until it ends"},
			{"ccsync pull-logs --wait --hook 'ccsync pull results'",
				"wait for all jobs, and fetch results after each"},
			{0},
		},
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_JOB,
	.run = run,
};
