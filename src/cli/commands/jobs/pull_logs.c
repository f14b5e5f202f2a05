/* ccsync pull-logs */
#include "cli/commands/jobs/pull_logs.h"

#include <signal.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/os/file.h"
#include "cli/commands/jobs/job_session.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/terminal.h"

struct printing {
	const struct cluster *cluster;
	bool follow;
	json_t *json;
	int status;
	struct sigaction usual_interrupt;
};

static void explain_and_exit(int number)
{
	static const char text[] = "\nstopped waiting; the job was not cancelled, and `ccsync "
				   "pull-logs` will fetch its logs\n";

	(void)fd_write(STDERR_FILENO, text, sizeof(text) - 1);
	(void)raise(number);
}

static void explain_interrupts(void *context, bool waiting)
{
	const struct sigaction action = {
		.sa_handler = explain_and_exit, .sa_flags = (int)SA_RESETHAND};
	const struct printing *printing = context;

	if (printing->usual_interrupt.sa_handler != SIG_IGN)
		(void)sigaction(SIGINT, waiting ? &action : &printing->usual_interrupt, NULL);
}

static void show_text(void *context, const char *name, const void *bytes, size_t n)
{
	(void)context;
	if (name != NULL)
		log_note("==> %s <==", name);
	terminal_erase_status();
	output_content(bytes, n);
}

static void show_paths(void *context, const struct log_report *report)
{
	const struct printing *printing = context;

	terminal_erase_status();
	for (size_t i = 0; !printing->follow && i < report->shown.count; i++)
		output_line("%s", report->shown.items[i]);
}

static void show_end(void *context, const struct log_report *report)
{
	static const char *const hooks[] = {[LOG_REPORT_HOOK_NOT_RUN] = NULL,
		[LOG_REPORT_HOOK_SUCCEEDED] = "succeeded",
		[LOG_REPORT_HOOK_FAILED] = "failed"};
	struct printing *printing = context;

	if (report->failed)
		printing->status =
			job_session_worse(printing->status, output_error(&report->problem));
	(void)json_array_append_new(printing->json,
		json_pack("{s:s, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:o, s:o}", "id",
			job_id_text(report->id).text, "remote",
			json_text(printing->cluster->destination->name), "name",
			job_session_text(report->name), "state",
			job_session_text(report->state.text), "exit_code",
			job_session_number(report->exit_code, -1), "ended", report->ended, "logs",
			json_texts(&report->logs), "hook", json_text(hooks[report->hook]),
			"failed_step", json_text(report->bad_step), "problem",
			json_text(report->failed ? report->problem.message : NULL)));
}

int pull_logs_run(struct cluster *cluster, struct logs_options options, json_t *json)
{
	struct printing printing = {
		.cluster = cluster, .follow = options.follow, .json = json, .status = STATUS_OK};
	struct progress *progress = progress_new();
	const struct logs_events events = {.meter = progress_meter(progress),
		.hook_output = STDERR_FILENO,
		.text = show_text,
		.waiting = explain_interrupts,
		.arrived = show_paths,
		.finished = show_end,
		.context = &printing};
	struct error err;

	(void)sigaction(SIGINT, NULL, &printing.usual_interrupt);

	const bool ok = logs_pull(cluster, &options, &events, &err);
	progress_free(progress);
	return ok ? printing.status : output_error(&err);
}

struct pulling {
	const struct invocation *call;
	json_t *jobs;
};

static int pull_from(struct cluster *cluster, struct job_ids *ids, void *context)
{
	const struct pulling *pulling = context;
	const struct logs_options options = {.ids = ids,
		.wait = invocation_has(pulling->call, "wait"),
		.follow = invocation_has(pulling->call, "follow"),
		.folder = invocation_value(pulling->call, "output"),
		.hook = invocation_value(pulling->call, "hook")};

	return pull_logs_run(cluster, options, pulling->jobs);
}

static int pull_everywhere(struct pulling *pulling)
{
	struct invocation call = *pulling->call;
	struct project project = {0};
	struct strlist names = {0};
	struct error err;
	int status = project_open(&project, &err) ? STATUS_OK : output_error(&err);

	if (status == STATUS_OK && project.destinations.count > 1)
		logs_choose_remotes(&project, &names);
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

static const struct command_option option_specs[] = {
	{.name = "wait", .help = "wait until the jobs have ended"},
	{.name = "follow", .letter = 'f', .help = "wait, and print the logs' text as it comes"},
	{.name = "output",
		.letter = 'o',
		.value = "DIR",
		.help = "put the logs in this folder",
		.kind = ARGUMENT_LOCAL_PATH},
	{.name = "hook",
		.value = "CMD",
		.help = "run this shell command for each job that has ended"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync pull-logs 4811023", "fetch what the job has written so far"},
	{"ccsync pull-logs 4811023 --follow", "watch its log until it ends"},
	{"ccsync pull-logs --wait --hook 'ccsync pull results'",
		"wait for all jobs, and fetch results after each"},
	{0},
};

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
	.options = option_specs,
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_JOB,
	.run = run,
};
