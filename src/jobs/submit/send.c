/* Runs sbatch, and finds out what it did when its answer is lost. */
#include "ccsync/jobs/submit/send.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/os/clock.h"
#include "jobs/job_update.h"
#include "jobs/submit/folders.h"

/* A busy controller may take a moment to list a job whose submission timed out. */
enum { TRIES = 3, PAUSE_SECONDS = 2 };

struct sending {
	const struct submission *submission;
	struct cluster *cluster;
	char *tag; /* the job's comment, by which it can be found; NULL if the user has one */
	char *cluster_name; /* the cluster that -M chose, or "" */
	bool held;          /* until the folders that are named after its id exist */
	uint32_t number;
	struct slurm_answer answer; /* what the controller says of the job */
	struct job job;
};

static bool has_folder_named_by_id(const struct submission *s)
{
	const char *const paths[] = {s->asked.output, s->asked.error};
	bool found = false;

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		char *folder = path_parent(paths[i] != NULL ? paths[i] : "");

		found = found || pattern_is_unique(folder);
		free(folder);
	}
	return found && !s->no_file_access;
}

/* A restricted account's sbatch starts in the home folder, so paths are given in full. */
static void build_command(struct strlist *argv, const struct sending *sending, bool restricted)
{
	const struct submission *s = sending->submission;
	char *script = s->script != NULL ? path_from(restricted ? s->folder : "", s->script) : NULL;

	sbatch_words(argv,
		&(struct sbatch_command){.options = &s->options,
			.arguments = &s->arguments,
			.script = script,
			.comment = sending->tag,
			.chdir = restricted ? s->work : NULL,
			.hold = sending->held && !s->asked.hold});
	free(script);
}

/* A site's own sbatch may print more than the id. */
static void read_answer(struct sending *sending, char *text)
{
	const char *cluster = NULL;
	struct job_id id;

	for (char *line; (line = text_next_line(&text)) != NULL;) {
		if (sbatch_read_id(line, &id, &cluster)) {
			sending->number = id.number;
			free(sending->cluster_name);
			sending->cluster_name = xstrdup(cluster);
		} else if (line[0] != '\0') {
			log_note("%s", line);
		}
	}
}

static bool look_for_tag(struct remote *remote, void *context, struct error *err)
{
	struct sending *sending = context;
	const struct slurm_query query = {
		.cluster = sending->cluster_name, .queue = true, .whole_queue = true};
	struct slurm_answer answer = {0};
	const bool ok = slurm_ask(remote, &query, &answer, err);

	for (size_t i = 0; ok && i < answer.queue.rows.count; i++)
		if (strcmp(answer.queue.rows.items[i].comment, sending->tag) == 0)
			sending->number = answer.queue.rows.items[i].id.number;
	slurm_answer_free(&answer);
	return ok;
}

/* `err` says why there is no answer. */
static bool recover_id(struct sending *sending, struct error *err)
{
	struct error ignored;

	for (int tries = 0; sending->tag != NULL && sending->number == 0 && tries < TRIES;
		tries++) {
		if (tries > 0)
			clock_sleep(PAUSE_SECONDS);
		if (!remote_retry(sending->cluster->remote, look_for_tag, sending, &ignored))
			break;
	}
	return sending->number != 0 ||
		error_set(err, err->kind,
			"look for it with `ccsync jobs` before you submit it again",
			"the job may or may not have been submitted: %s", err->message);
}

static bool read_result(struct sending *sending, struct process_result *result, struct error *err)
{
	read_answer(sending, buf_string(&result->out));
	if (sending->number != 0 ||
		(result->status == 0 && sending->submission->asked.submits_nothing)) {
		char *rest = buf_string(&result->errors);

		for (const char *line; (line = text_next_line(&rest)) != NULL;)
			log_note("%s", line);
		return true;
	}

	const enum sbatch_failure failure = sbatch_failure(result);

	(void)slurm_error(sending->cluster->remote, "sbatch", result, err);
	if (failure == SBATCH_UNDECIDED)
		return recover_id(sending, err);
	if (failure == SBATCH_NO_CONTROLLER)
		return error_hint(err, "nothing was submitted; try again when Slurm answers");
	if (failure == SBATCH_REFUSED)
		return error_hint(err,
			"nothing was submitted; mend the options or the script's #SBATCH lines");
	return false;
}

static bool run_sbatch(struct sending *sending, struct error *err)
{
	struct remote *remote = sending->cluster->remote;
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct process_result result = {0};
	struct strlist argv = {0};

	if (!remote_access(remote, &access, err))
		return false;
	build_command(&argv, sending, access != REMOTE_ACCESS_SHELL);

	const struct process_spec spec = {.argv = (const char *const *)argv.items,
		.folder = access == REMOTE_ACCESS_SHELL ? sending->submission->folder : NULL};
	const bool ran = access == REMOTE_ACCESS_SHELL && sending->cluster_name[0] == '\0' &&
			!sending->submission->asked.submits_nothing
		? slurm_submit(remote, &spec, &result, &sending->answer, err)
		: remote_run(remote, &spec, NULL, &result, err);
	const bool ok = ran ? read_result(sending, &result, err)
			    : (access == REMOTE_ACCESS_SHELL || slurm_lost_link(err)) &&
			recover_id(sending, err);
	process_result_free(&result);
	strlist_free(&argv);
	return ok;
}

static bool ask_for_job(struct remote *remote, void *context, struct error *err)
{
	struct sending *sending = context;
	struct job_id id = job_id_whole(sending->number);
	const struct slurm_query query = {.cluster = sending->cluster_name,
		.ids = &(struct job_ids){.items = &id, .count = 1},
		.queue = true};

	slurm_answer_free(&sending->answer);
	return slurm_ask(remote, &query, &sending->answer, err);
}

static bool is_described(const struct sending *sending)
{
	const struct slurm_rows *rows = &sending->answer.queue.rows;

	return rows->count > 0 && rows->items[0].id.number == sending->number;
}

/* Takes the controller's patterns, since the cluster's environment and plugins may change them. */
static void update_from_queue(struct sending *sending)
{
	const struct slurm_answer *answer = &sending->answer;
	struct job *job = &sending->job;

	job->tasks.count = 0;
	job->first_name = "";
	job->submitted = answer->queue.rows.items[0].task.submitted;
	(void)job_update(job, &answer->queue, &answer->accounting, clock_wall_seconds());
}

static bool release(struct remote *remote, void *context, struct error *err)
{
	const struct sending *sending = context;
	const struct short_text id = job_id_text(job_id_whole(sending->number));

	if (folders_make_for_logs(sending->cluster, &sending->job, err) &&
		(sending->submission->asked.hold ||
			slurm_release(remote, sending->cluster_name, sending->number, err)))
		return true;
	return error_hint(err,
		"job %s is held; when the folder of its log exists, run `ccsync run "
		"scontrol release %s`",
		id.text, id.text);
}

/* The job is queued by now, so a failure here must not look like one of the submission. */
static void record(struct sending *sending)
{
	struct cluster *cluster = sending->cluster;
	struct error err;

	submission_predict_job(sending->submission, cluster, sending->number, &sending->job);
	sending->job.cluster = job_copy_text(&sending->job, sending->cluster_name);

	const bool ok = is_described(sending) ||
		(ledger_save(&cluster->ledger, &sending->job, &err) &&
			remote_retry(cluster->remote, ask_for_job, sending, &err));
	if (is_described(sending))
		update_from_queue(sending);
	if (!ok || !ledger_save(&cluster->ledger, &sending->job, &err))
		log_warning("the job is queued, but was not recorded in full: %s", err.message);
}

bool send_submission(
	const struct submission *s, struct cluster *cluster, uint32_t *number, struct error *err)
{
	struct sending sending = {.submission = s,
		.cluster = cluster,
		.cluster_name = xstrdup(s->asked.clusters != NULL ? s->asked.clusters : ""),
		.held = has_folder_named_by_id(s)};

	if (s->asked.comment == NULL)
		sending.tag = xasprintf("ccsync-%s%s", tree_new_run().text, tree_new_run().text);

	bool ok = run_sbatch(&sending, err);
	*number = sending.number;
	if (sending.number != 0) {
		record(&sending);
		ok = !sending.held || remote_retry(cluster->remote, release, &sending, err);
	}
	job_free(&sending.job);
	slurm_answer_free(&sending.answer);
	free(sending.cluster_name);
	free(sending.tag);
	return ok;
}
