/* Runs sbatch, and finds out what it did when its answer is lost. */
#include "ccsync/jobs/submit/send.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/jobs/snapshot/snapshot.h"
#include "ccsync/jobs/typed_ids.h"
#include "ccsync/os/clock.h"
#include "jobs/job_update.h"
#include "jobs/submit/folders.h"
#include "jobs/submit/last_checks.h"
#include "jobs/submit/wrapper.h"

/* A busy controller may take a moment to list a job whose submission timed out. */
enum { TRIES = 3, PAUSE_SECONDS = 2 };

struct sending {
	const struct submission *submission;
	struct cluster *cluster;
	char *tag;     /* the job's comment, by which it can be found; NULL if the user has one */
	char *wrapper; /* the script that sbatch reads from its input, or NULL */
	char *cluster_name;      /* the cluster that -M chose, or "" */
	bool held;               /* until the folders that are named after its id exist */
	struct job_ids printed;  /* each number on a line of its own in sbatch's output */
	int64_t started;         /* by the laptop's clock */
	struct strlist exported; /* "NAME=value" for the laptop's variables that the job gets */
	uint32_t number;
	bool unsure;                /* there may be a job though its number is not known */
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

/* These describe a machine, so the cluster's own values are the ones that a job can use. */
static bool describes_machine(const char *name)
{
	static const char *const names[] = {"HOME", "USER", "LOGNAME", "SHELL", "PWD", "TMPDIR",
		"HOSTNAME", "DISPLAY", "PATH", "LD_LIBRARY_PATH", "MANPATH", "MODULEPATH",
		"PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

static const char *value_of(const struct submission *s, const char *name)
{
	const size_t len = strlen(name);

	for (size_t i = 0; i < s->variables.count; i++)
		if (strncmp(s->variables.items[i], name, len) == 0 &&
			s->variables.items[i][len] == '=')
			return s->variables.items[i] + len + 1;
	return getenv(name);
}

/* Adds "NAME=value" for each of the laptop's variables that --export names. */
static void add_exported(struct strlist *variables, const struct submission *s)
{
	struct strlist names = {0};

	sbatch_exported_names(&s->asked, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *value = value_of(s, names.items[i]);

		if (value != NULL && !describes_machine(names.items[i]))
			strlist_take(variables, xasprintf("%s=%s", names.items[i], value));
	}
	strlist_free(&names);
}

/* A restricted account's sbatch starts in the home folder, and its variables cannot be set. */
static void build_command(struct strlist *argv, const struct sending *sending,
	const struct strlist *variables, bool restricted)
{
	const struct submission *s = sending->submission;
	char *script = s->script != NULL && sending->wrapper == NULL
		? path_from(restricted ? s->folder : "", s->script)
		: NULL;
	char *exported = sbatch_export_with(&s->asked, variables, !restricted);

	sbatch_words(argv,
		&(struct sbatch_command){.options = &s->options,
			.arguments = &s->arguments,
			.defaults = &s->defaults,
			.array = s->array,
			.script = script,
			.comment = sending->tag,
			.chdir = restricted ? s->work : NULL,
			.exported = exported,
			.hold = sending->held && !s->asked.hold});
	free(exported);
	free(script);
}

/* A site's own sbatch may print more than the id. */
static void read_answer(struct sending *sending, char *text)
{
	for (const char *line; (line = text_next_line(&text)) != NULL;) {
		char *cluster = NULL;
		uint32_t number = 0;

		if (!sbatch_read_id(line, &number, &cluster)) {
			if (line[0] != '\0')
				log_note("%s", line);
			continue;
		}
		*ARRAY_PUSH(&sending->printed) = job_id_whole(number);
		if (sending->number == 0)
			sending->number = number;
		if (cluster[0] != '\0') {
			free(sending->cluster_name);
			sending->cluster_name = xstrdup(cluster);
		}
		free(cluster);
	}
}

static bool was_printed(const struct sending *sending, uint32_t number)
{
	for (size_t i = 0; i < sending->printed.count; i++)
		if (sending->printed.items[i].number == number)
			return true;
	return false;
}

/* The job with the tag, or else the newest of those whose numbers were printed; or 0. */
static uint32_t find_in_queue(const struct sending *sending, const struct slurm_rows *rows)
{
	uint32_t number = 0;
	int64_t newest = 0;

	for (size_t i = 0; i < rows->count; i++) {
		const uint32_t id = rows->items[i].id.number;
		const int64_t submitted = rows->items[i].task.submitted;

		if (sending->tag != NULL && strcmp(rows->items[i].comment, sending->tag) == 0)
			return id;
		if (was_printed(sending, id) &&
			(submitted > newest || (submitted == newest && id > number))) {
			number = id;
			newest = submitted;
		}
	}
	return number;
}

static bool look_for_job(struct remote *remote, void *context, struct error *err)
{
	struct sending *sending = context;
	const struct slurm_query query = {
		.cluster = sending->cluster_name, .queue = true, .whole_queue = true};
	struct slurm_answer answer = {0};
	const bool ok = slurm_ask(remote, &query, &answer, err);

	if (ok && answer.queue.reply == SLURM_REPLY_GIVEN)
		sending->number = find_in_queue(sending, &answer.queue.rows);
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
		if (!remote_retry(sending->cluster->remote, look_for_job, sending, &ignored))
			break;
	}
	if (sending->number != 0)
		return true;

	const bool has_lines = err->has_lines;
	sending->unsure = true;
	(void)error_set(err, err->kind, "look for it with `ccsync jobs` before you submit it again",
		"the job may or may not have been submitted: %s", err->message);
	err->has_lines = has_lines;
	return false;
}

static bool read_result(struct sending *sending, struct process_result *result, struct error *err)
{
	struct error ignored;

	if (!last_checks_read(&result->out, err))
		return false;
	read_answer(sending, buf_string(&result->out));
	/* A wrapper may print other numbers, also after a refusal. */
	if (sending->printed.count > (strstr(buf_string(&result->errors), "error:") == NULL))
		(void)remote_retry(sending->cluster->remote, look_for_job, sending, &ignored);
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
			"nothing was submitted; fix the options or the script's #SBATCH lines");
	return false;
}

static bool run_sbatch(struct sending *sending, struct error *err)
{
	struct remote *remote = sending->cluster->remote;
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct process_result result = {0};
	const struct submission *s = sending->submission;
	struct strlist argv = {0}, variables = {0};
	struct buf input = {0};

	if (!remote_access(remote, &access, err))
		return false;
	if (sending->wrapper != NULL)
		buf_add_text(&input, sending->wrapper);
	if (s->code.commit != NULL) {
		strlist_take(&variables, xasprintf("CCSYNC_GIT_COMMIT=%s", s->code.commit));
		strlist_take(&variables, xasprintf("CCSYNC_GIT_DIRTY=%d", s->code.dirty));
	}
	if (access == REMOTE_ACCESS_SHELL) {
		build_command(&argv, sending, &variables, false);
		strlist_add_all(&variables, &sending->exported);
	} else {
		strlist_add_all(&variables, &sending->exported);
		build_command(&argv, sending, &variables, true);
	}

	const struct slurm_submission in_login = {
		.sbatch = {.argv = (const char *const *)argv.items,
			.folder = s->folder,
			.env = (const char *const *)variables.items},
		.before = s->last_checks != NULL ? s->last_checks : "",
		.input = sending->wrapper,
		.tagged = sending->tag != NULL,
		.describe = sending->cluster_name[0] == '\0' && !s->asked.submits_nothing};
	const bool ran = access == REMOTE_ACCESS_SHELL
		? slurm_submit(remote, &in_login, &result, &sending->answer, err)
		: remote_run(remote, &(struct process_spec){.argv = in_login.sbatch.argv}, &input,
			  &result, err);
	const bool ok = ran ? read_result(sending, &result, err)
			    : (access == REMOTE_ACCESS_SHELL || slurm_lost_link(err)) &&
			recover_id(sending, err);
	process_result_free(&result);
	buf_free(&input);
	strlist_free(&argv);
	strlist_free(&variables);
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

/* Another command may have seen the job already, and even have run its hook. */
static bool save(struct sending *sending, struct error *err)
{
	struct ledger *ledger = &sending->cluster->ledger;
	struct job *job = &sending->job;
	struct job_list seen = {0};
	bool ok = ledger_lock(ledger, err) && ledger_load(ledger, job->number, &seen, err);

	/* An old record of that number is another job's. */
	if (ok && seen.items[0].first_seen >= sending->started)
		job->hook = seen.items[0].hook;
	ok = ok && ledger_save(ledger, job, err) && typed_ids_note_last(ledger, job->number, err);
	ledger_unlock(ledger);
	job_list_free(&seen);
	return ok;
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
	strlist_add_all(&sending->job.parts.words.variables, &sending->exported);
	if (sending->submission->snapshot != NULL)
		(void)snapshot_mark_job(cluster, sending->submission->snapshot, &sending->job);
	sending->job.cluster = job_copy_text(&sending->job, sending->cluster_name);

	const bool ok = is_described(sending) ||
		(save(sending, &err) && remote_retry(cluster->remote, ask_for_job, sending, &err));
	if (is_described(sending))
		update_from_queue(sending);
	if (!ok || !save(sending, &err))
		log_warning("the job is queued, but was not recorded in full: %s", err.message);
}

/* The follower does not wait for a job that the ledger has as held. */
static void record_release(struct sending *sending)
{
	struct tasks *tasks = &sending->job.tasks;
	struct error ignored;

	for (size_t i = 0; i < tasks->count; i++)
		tasks->items[i].reason[0] = '\0';
	(void)save(sending, &ignored);
}

bool send_submission(const struct submission *s, struct cluster *cluster,
	struct send_outcome *outcome, struct error *err)
{
	struct sending sending = {.submission = s,
		.cluster = cluster,
		.cluster_name = xstrdup(s->asked.clusters != NULL ? s->asked.clusters : ""),
		.wrapper = wrapper_text(s, cluster->destination->prelude),
		.started = clock_wall_seconds(),
		.held = has_folder_named_by_id(s)};

	if (s->asked.comment == NULL)
		sending.tag = xasprintf("ccsync-%s%s", tree_new_run().text, tree_new_run().text);

	add_exported(&sending.exported, s);

	bool ok = run_sbatch(&sending, err);
	*outcome = (struct send_outcome){.number = sending.number, .unsure = sending.unsure};
	if (sending.number != 0) {
		record(&sending);
		ok = !sending.held || remote_retry(cluster->remote, release, &sending, err);
		if (ok && sending.held && !s->asked.hold)
			record_release(&sending);
	}
	job_free(&sending.job);
	slurm_answer_free(&sending.answer);
	free(sending.cluster_name);
	free(sending.printed.items);
	free(sending.wrapper);
	free(sending.tag);
	strlist_free(&sending.exported);
	return ok;
}
