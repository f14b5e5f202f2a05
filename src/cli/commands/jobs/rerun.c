/* ccsync rerun */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/ops/rerun.h"
#include "cli/commands/jobs/job_session.h"
#include "cli/commands/jobs/pull_logs.h"
#include "cli/commands/jobs/submit_push.h"
#include "cli/output.h"

struct context {
	const struct invocation *call;
	struct rerun_options options;
	json_t *jobs, *logs;
	bool wait;
};

static int refuse(const struct context *context, struct error *err)
{
	if (err->kind == ERROR_CONFLICT && err->hint[0] == '\0')
		(void)invocation_hint_option(
			context->call, "--force", "to submit it all the same", err);
	return output_error(err);
}

static void show(struct context *context, const struct cluster *cluster,
	const struct repeat *repeat, const struct submit_report *report)
{
	const struct short_text id = job_id_text(report->id);
	const struct short_text old = job_id_text(job_id_whole(repeat->job->number));

	output_if_lost("job %s was submitted; do not submit it again", id.text);
	if (repeat->tasks != NULL)
		log_note("job %s reruns these tasks of job %s: %s", id.text, old.text,
			repeat->tasks);
	else
		log_note("job %s reruns job %s", id.text, old.text);
	output_line("%s", id.text);
	(void)json_array_append_new(context->jobs,
		json_pack("{s:s, s:o, s:o, s:s, s:o}", "id", id.text, "remote",
			json_text(cluster->destination->name), "folder", json_text(report->folder),
			"rerun_of", old.text, "tasks", json_text(repeat->tasks)));
}

static int submit_again(struct context *context, const struct rerun *rerun, struct repeat *repeat)
{
	struct submit submit;
	struct submit_report report = {0};
	struct error err;
	bool pushes = false;
	int status =
		rerun_open(rerun, repeat, &submit, &pushes, &err) ? STATUS_OK : output_error(&err);

	if (status == STATUS_OK && pushes)
		status = submit_push_run(&submit, context->call);
	if (status == STATUS_OK && pushes && !rerun_check_destination(rerun, repeat, &err))
		status = refuse(context, &err);

	const bool failed = status == STATUS_OK && !submit_run(&submit, &report, &err);
	repeat->number = report.id.number;
	context->wait = context->wait || report.wait;
	if (repeat->number != 0) {
		show(context, rerun->cluster, repeat, &report);
		rerun_warn_of_old_code(rerun, repeat, &submit);
	}
	submit_close(&submit);
	return failed ? output_error(&err) : status;
}

/* It stops at the first failure, since the later jobs may depend on that one. */
static int rerun_on(struct cluster *cluster, struct job_ids *ids, void *argument)
{
	struct context *context = argument;
	struct rerun rerun = {.cluster = cluster, .options = &context->options};
	struct job_ids queued = {0};
	struct error err;
	int status = rerun_plan(&rerun, ids, &err) ? STATUS_OK : refuse(context, &err);

	for (size_t i = 0; status == STATUS_OK && i < rerun.repeats.count; i++) {
		status = submit_again(context, &rerun, &rerun.repeats.items[i]);
		if (rerun.repeats.items[i].number != 0)
			*ARRAY_PUSH(&queued) = job_id_whole(rerun.repeats.items[i].number);
	}

	const struct logs_options options = {.ids = &queued,
		.wait = context->wait,
		.follow = invocation_has(context->call, "follow")};
	if (status == STATUS_OK && queued.count > 0 && (options.wait || options.follow))
		status = pull_logs_run(cluster, options, context->logs);
	free(queued.items);
	rerun_free(&rerun);
	return status;
}

static bool read_options(
	const struct invocation *call, struct rerun_options *options, struct error *err)
{
	struct session session;
	bool ok = session_select(&session, call->remote, SESSION_PROJECT, err);

	session_close(&session);
	for (size_t i = 0; ok && i < call->options.count; i++)
		if (strcmp(call->options.items[i].spec->name, "only") == 0)
			ok = rerun_read_states(&options->states, call->options.items[i].value, err);
	return ok;
}

static int run(const struct invocation *call)
{
	struct context context = {.call = call,
		.options = {.sbatch = &call->foreign,
			.note = invocation_value(call, "note"),
			.force = invocation_has(call, "force"),
			.no_push = invocation_has(call, "no-push")},
		.jobs = json_array(),
		.logs = json_array(),
		.wait = invocation_has(call, "wait")};
	struct error err;
	const int status = read_options(call, &context.options, &err)
		? job_session_each(call, rerun_on, &context)
		: output_error(&err);

	if (status == STATUS_OK || json_array_size(context.jobs) > 0)
		output_json(json_pack("{s:O, s:O}", "jobs", context.jobs, "logs", context.logs));
	json_decref(context.jobs);
	json_decref(context.logs);
	strlist_free(&context.options.states);
	return status;
}

static const struct command_option option_specs[] = {
	{"only", 0, "STATE",
		"only what ended in these states: timeout, failed, oom, cancelled and the like"},
	{"force", 0, NULL, "even if the code has changed, or the job has not ended"},
	{"note", 0, "TEXT", "keep this remark with the new job, in place of the old one's"},
	{"wait", 0, NULL, "then wait for the new jobs and fetch their logs"},
	{"follow", 0, NULL, "then print their logs until they end"},
	{"update-jobs", 0, NULL, "let jobs that have yet to start have the new code"},
	{"no-push", 0, NULL, "run the code that is on the cluster already"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync rerun 4811023 --time=6:00:00", "the same job, with more time"},
	{"ccsync rerun 4811023 --only oom --mem=32G", "the tasks that ran out of memory"},
	{"ccsync rerun --force 4811023", "with your fixed code, unless it is a snapshot job"},
	{0},
};

const struct command command_rerun = {
	.name = "rerun",
	.operands = "JOBID... [SBATCH-OPTION...]",
	.summary = "submit jobs again",
	.description =
		"Submits each job again with the same script or command, arguments and options, "
		"and prints the new ids. Every option that is not listed here is sbatch's, and "
		"takes the place of the job's own. Of an array, it takes the tasks that ended "
		"without success.\n\n"
		"A snapshot job runs its snapshot again, in the same folder, even with `--force`. "
		"If your code differs from that, a warning gives the command that runs the new "
		"code.\n\n"
		"For any other job, "
		"the project is pushed first. If its code has changed since, nothing is "
		"submitted and the exit status is 3; `--force` runs the code as it is now.",
	.options = option_specs,
	.examples = examples,
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_JOB,
	.style = PARSE_FOREIGN_MIXED,
	.foreign_takes_value = sbatch_takes_value,
	.run = run,
};
