/* ccsync submit */
#include "ccsync/cli/commands/jobs/job_session.h"
#include "ccsync/cli/output.h"
#include "ccsync/jobs/queued.h"
#include "ccsync/jobs/submit/submission.h"

struct submitting {
	struct session session;
	struct submission submission;
	struct cluster cluster;
};

static bool read_words(struct submitting *s, const struct invocation *call, struct error *err)
{
	struct strlist words = {0};
	struct project project = {0};

	for (size_t i = 0; i < call->foreign.count; i++)
		strlist_add(&words, call->foreign.items[i]);
	if (call->operands.count > 0 && call->operands.items[0][0] == '-')
		strlist_add(&words, "--");
	for (size_t i = 0; i < call->operands.count; i++)
		strlist_add(&words, call->operands.items[i]);

	/* A mistake is found before it costs a login. Outside a project, session_open says so. */
	const bool ok = project_open(&project, err) &&
		(project.root == NULL || submission_read(&s->submission, &project, &words, err));
	project_free(&project);
	strlist_free(&words);
	return ok;
}

static int push(struct submitting *s)
{
	struct session *session = &s->session;
	struct sync_report report = {0};
	const int status = session_push(
		session, &(struct sync_options){.also = &s->submission.named}, &report);
	const size_t *totals = report.totals;

	s->submission.mirrored = totals[OUTCOME_EDITED] + totals[OUTCOME_SKIPPED] == 0;
	if (totals[OUTCOME_UPDATED] + totals[OUTCOME_MOVED] + totals[OUTCOME_REMOVED] > 0)
		queued_warn(&session->project, session->destination, session->remote);
	if (status != STATUS_OK) {
		struct error err;

		(void)error_set(&err, status == STATUS_CONFLICT ? ERROR_CONFLICT : ERROR_FAILED,
			"see to it, or use --no-push to run the code that is there",
			"the job was not submitted, since the push did not succeed");
		(void)output_error(&err);
	}
	sync_report_free(&report);
	return status;
}

static bool check(struct remote *remote, void *context, struct error *err)
{
	struct submitting *s = context;

	(void)remote;
	return submission_check(&s->submission, &s->cluster, err);
}

static int send_and_wait(struct submitting *s, const struct invocation *call)
{
	struct job_id id = job_id_whole(0);
	struct error err;
	const bool ok = remote_persist(s->cluster.remote, check, s, &err) &&
		submission_send(&s->submission, &s->cluster, &id.number, &err);

	if (id.number != 0)
		output_line("%s", job_id_text(id).text);

	int status = ok ? STATUS_OK : output_error(&err);
	if (!ok && id.number == 0)
		return status;

	const struct collect_options options = {.ids = &(struct job_ids){&id, 1, 1},
		.wait = invocation_has(call, "wait") || s->submission.wait ||
			s->submission.asked.wait,
		.follow = invocation_has(call, "follow")};
	json_t *jobs = json_array();

	if (ok && id.number != 0 && (options.wait || options.follow))
		status = job_session_collect(&s->cluster, options, jobs);
	output_json(json_pack("{s:o, s:o, s:o, s:o}", "id",
		json_text(id.number != 0 ? job_id_text(id).text : NULL), "remote",
		json_text(s->cluster.destination->name), "folder", json_text(s->submission.work),
		"jobs", jobs));
	return status;
}

static int run(const struct invocation *call)
{
	struct submitting s = {0};
	struct error err;
	int status =
		read_words(&s, call, &err) && session_open(&s.session, call, SESSION_PROJECT, &err)
		? STATUS_OK
		: output_error(&err);

	if (status == STATUS_OK && !invocation_has(call, "no-push"))
		status = push(&s);
	if (status == STATUS_OK) {
		cluster_open(
			&s.cluster, &s.session.project, s.session.destination, s.session.remote);
		status = send_and_wait(&s, call);
		cluster_close(&s.cluster);
	}
	submission_free(&s.submission);
	session_close(&s.session);
	return status;
}

const struct command command_submit = {
	.name = "submit",
	.operands = "[SBATCH-OPTION...] SCRIPT [ARG...]",
	.summary = "push, then submit a job script",
	.description =
		"Pushes the project and, if that succeeds, runs `sbatch` in the folder on the "
		"cluster that matches the current one. Prints the job's id. Every option before "
		"SCRIPT that is not listed here is sbatch's, `-q` and `-v` included; all that "
		"follows SCRIPT is the script's.\n\n"
		"It first refuses a script that is sure to fail, warns of paths that only the "
		"laptop has, and creates the folders of the logs and of the script's plain `>` "
		"redirections. It never runs sbatch twice, even if the answer is lost.",
	.options =
		(const struct option_spec[]){
			{"wait", 0, NULL,
				"then wait for the job and fetch its logs, as pull-logs does",
				ARGUMENT_TEXT},
			{"follow", 0, NULL, "then print the job's log until it ends",
				ARGUMENT_TEXT},
			{"no-push", 0, NULL, "run the code that is on the cluster already",
				ARGUMENT_TEXT},
			{0},
		},
	.examples =
		(const struct example[]){
			{"ccsync submit train.sh", "push and submit"},
			{"ccsync submit --follow --time=10 train.sh --lr 0.01",
				"with an option for sbatch and arguments for the script"},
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
