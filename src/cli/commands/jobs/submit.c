/* ccsync submit */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/typed_ids.h"
#include "ccsync/ops/submit.h"
#include "cli/commands/jobs/job_session.h"
#include "cli/commands/jobs/pull_logs.h"
#include "cli/commands/jobs/submit_push.h"
#include "cli/output.h"
#include "cli/parser.h"
#include "cli/progress.h"

/* The script may well have an option of the same name, so it still gets the word. */
static void note_late_options(const struct invocation *call)
{
	for (size_t i = 1; i < call->operands.count; i++) {
		const char *word = call->operands.items[i];

		if (text_starts_with(word, "--") &&
			parser_long_option(call->command, word + 2, strcspn(word + 2, "=")) != NULL)
			log_note("%s goes to the script; if it is meant for ccsync, put it before "
				 "%s",
				word, call->operands.items[0]);
	}
}

/* Those of ccsync's options that say what the job is, and not how this command behaves. */
static void add_own_options(struct strlist *words, const struct invocation *call)
{
	static const char *const left_out[] = {"wait", "follow", "update-jobs", "note", "json"};

	for (size_t i = 0; i < call->options.count; i++) {
		const struct invocation_option *given = &call->options.items[i];
		bool kept = true;

		for (size_t k = 0; k < COUNT_OF(left_out); k++)
			kept = kept && strcmp(given->spec->name, left_out[k]) != 0;
		if (kept)
			strlist_take(words, xasprintf("--%s", given->spec->name));
		if (kept && given->value != NULL)
			strlist_add(words, given->value);
	}
}

/* Reads the job of --in, which also tells the remote. */
static bool read_place(
	const struct invocation *call, char **remote, struct job_id *in, struct error *err)
{
	static const char *const clashes[][2] = {{"snapshot", "no-snapshot"},
		{"snapshot", "no-push"}, {"snapshot", "in"}, {"no-snapshot", "in"}};
	const char *typed = invocation_value(call, "in");
	const char *name = call->remote;
	struct project project = {0};

	for (size_t i = 0; i < COUNT_OF(clashes); i++)
		if (invocation_has(call, clashes[i][0]) && invocation_has(call, clashes[i][1]))
			return error_set(err, ERROR_USAGE, "leave out one of them",
				"--%s and --%s choose different code to run", clashes[i][0],
				clashes[i][1]);

	const bool ok = typed == NULL ||
		(project_open(&project, err) &&
			typed_ids_read_one(&project, typed, &name, in, err));
	*remote = ok && name != NULL ? xstrdup(name) : NULL;
	project_free(&project);
	return ok;
}

static bool choose_place(
	struct submit *submit, const struct invocation *call, struct job_id in, struct error *err)
{
	if (in.number != 0)
		return submit_use_snapshot_of(submit, in.number, err);
	if (invocation_has(call, "snapshot") ||
		(submit->session.destination->snapshot && !invocation_has(call, "no-snapshot") &&
			!invocation_has(call, "no-push")))
		submit_use_new_snapshot(submit);
	return true;
}

static bool read_results(struct submit *submit, const struct invocation *call, struct error *err)
{
	struct strlist typed = {0}, *results = &submit->submission.results;

	for (size_t i = 0; i < call->options.count; i++)
		if (strcmp(call->options.items[i].spec->name, "pull") == 0)
			strlist_add(&typed, call->options.items[i].value);

	bool ok = invocation_patterns(&submit->session, &typed, results, err);
	for (size_t i = 0; ok && i < typed.count; i++)
		ok = !path_is_private(results->items[i]) ||
			error_set(err, ERROR_USAGE, "have the job write somewhere else",
				"cannot pull %s: nothing from the cluster is written into .git or "
				".ccsync",
				typed.items[i]);
	strlist_free(&typed);
	return ok;
}

static bool open_submit(struct submit *submit, const struct invocation *call, struct error *err)
{
	struct strlist words = {0}, each = {0};
	char *remote = NULL;
	struct job_id in = {0};

	if (!read_place(call, &remote, &in, err))
		return false;
	if (!call->dashes)
		note_late_options(call);
	for (size_t i = 0; i < call->options.count; i++)
		if (strcmp(call->options.items[i].spec->name, "each") == 0)
			strlist_add(&each, call->options.items[i].value);
	for (size_t i = 0; i < call->foreign.count; i++)
		strlist_add(&words, call->foreign.items[i]);
	if (call->operands.count > 0 && call->dashes)
		strlist_add(&words, "--");
	for (size_t i = 0; i < call->operands.count; i++)
		strlist_add(&words, call->operands.items[i]);

	const bool ok = submit_open(submit, remote, &words, &each, err) &&
		read_results(submit, call, err) && choose_place(submit, call, in, err);
	add_own_options(&submit->submission.own_options, call);
	submit->no_build = invocation_has(call, "no-build");
	submit->submission.note = invocation_value(call, "note");
	free(remote);
	strlist_free(&each);
	strlist_free(&words);
	return ok;
}

static int send_and_wait(struct submit *submit, const struct invocation *call)
{
	struct submit_report report;
	struct error err;
	struct progress *progress = progress_new();

	submit->meter = progress_meter(progress);

	const bool ok = submit_run(submit, &report, &err);
	const bool queued = report.id.number != 0;

	progress_free(progress);
	if (queued) {
		output_if_lost("job %s was submitted; do not submit it again",
			job_id_text(report.id).text);
		output_line("%s", job_id_text(report.id).text);
	}

	int status = ok ? STATUS_OK : output_error(&err);
	if (!ok && !queued)
		return status;

	const struct logs_options options = {
		.ids = &(struct job_ids){.items = &report.id, .count = 1},
		.wait = invocation_has(call, "wait") || report.wait,
		.follow = invocation_has(call, "follow")};
	json_t *jobs = json_array();

	if (ok && queued && (options.wait || options.follow))
		status = pull_logs_run(&submit->cluster, options, jobs);
	output_json(json_pack("{s:o, s:o, s:o, s:o}", "id",
		json_text(queued ? job_id_text(report.id).text : NULL), "remote",
		json_text(submit->session.destination->name), "folder", json_text(report.folder),
		"jobs", jobs));
	return status;
}

static int run(const struct invocation *call)
{
	struct submit submit = {0};
	struct error err;
	int status = open_submit(&submit, call, &err) ? STATUS_OK : output_error(&err);

	if (status == STATUS_OK && !invocation_has(call, "no-push") &&
		submit.place != SUBMIT_IN_OLD_SNAPSHOT)
		status = submit_push_run(&submit, call);
	if (status == STATUS_OK)
		status = send_and_wait(&submit, call);
	submit_close(&submit);
	return status;
}

const struct command command_submit = {
	.name = "submit",
	.operands = "[SBATCH-OPTION...] {SCRIPT | -- COMMAND} [ARG...]",
	.summary = "push, then submit a job script or a command",
	.description =
		"Pushes the project and, if that succeeds, runs `sbatch` in the folder on the "
		"cluster that matches the current one. Prints the job's id. Every option before "
		"SCRIPT that is not listed here is sbatch's, `-q` and `-v` included; all that "
		"follows SCRIPT is the script's.\n\n"
		"After `--` comes a command, which needs no script. `--each` makes one array with "
		"a "
		"task for each combination of values, and fills in `{NAME}` in the command or the "
		"script's arguments. A value may be a range such as `{1..5}`, or a pattern of "
		"files.\n\n"
		"When the job ends, a background process fetches its logs and the paths that "
		"`--pull` and the setting `results` name, and runs the post-job hook.\n\n"
		"It first refuses a script that is sure to fail, warns of paths that only the "
		"laptop has, and creates the folders of the logs and of the script's plain `>` "
		"redirections. It never runs sbatch twice, even if the answer is lost.",
	.options =
		(const struct command_option[]){
			{"wait", 0, NULL,
				"then wait for the job and fetch its logs, as pull-logs does",
				ARGUMENT_TEXT},
			{"follow", 0, NULL, "then print the job's log until it ends",
				ARGUMENT_TEXT},
			{"pull", 0, "PATTERN",
				"fetch these paths when the job ends; may be repeated",
				ARGUMENT_PROJECT_PATH},
			{"each", 0, "NAME=A,B", "run a task for each value; may be repeated",
				ARGUMENT_TEXT},
			{"note", 0, "TEXT", "keep a remark with the job, which `jobs` shows",
				ARGUMENT_TEXT},
			{"snapshot", 0, NULL,
				"run it in a folder of its own, which no later push changes",
				ARGUMENT_TEXT},
			{"no-snapshot", 0, NULL,
				"run it in the destination, whatever the settings say",
				ARGUMENT_TEXT},
			{"in", 0, "JOBID", "run it in that job's snapshot, and push nothing",
				ARGUMENT_JOB},
			{"update-jobs", 0, NULL,
				"let jobs that have yet to start have the new code", ARGUMENT_TEXT},
			{"no-build", 0, NULL, "do not run the command of the setting `build`",
				ARGUMENT_TEXT},
			{"no-push", 0, NULL, "run the code that is on the cluster already",
				ARGUMENT_TEXT},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync submit train.sh", "push and submit"},
			{"ccsync submit --snapshot train.sh", "go on editing while the job waits"},
			{"ccsync submit --follow --time=10 train.sh --lr 0.01",
				"with an option for sbatch and arguments for the script"},
			{"ccsync submit --time=1:00:00 -- Rscript model.R",
				"a command, with no script"},
			{"ccsync submit --each lr=0.1,0.01 --each f='data/*.csv' train.sh {lr} {f}",
				"a task for each rate and file"},
			{"ccsync submit --pull 'out/*.csv' train.sh",
				"have results arrive with the log"},
			{"ccsync submit --wait --array=1-20 sweep.sh && ccsync pull results",
				"fetch results if every task completed"},
			{0},
		},
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.style = PARSE_FOREIGN,
	.foreign_takes_value = sbatch_takes_value,
	.run = run,
};
