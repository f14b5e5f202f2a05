/* The steps of a submission, in order. */
#include "ccsync/ops/submit.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/files/wildcards.h"
#include "ccsync/jobs/snapshot/clear.h"
#include "ccsync/jobs/snapshot/reuse.h"
#include "ccsync/jobs/snapshot/snapshot.h"
#include "ccsync/jobs/submit/build.h"
#include "ccsync/jobs/submit/send.h"
#include "ccsync/jobs/submit/submission_check.h"
#include "ccsync/jobs/submit/sweep_plan.h"
#include "ccsync/jobs/typed_ids.h"
#include "ccsync/os/file.h"

/* A script that the laptop lacks is looked for before the push, so that a typo sends nothing. */
static bool check_script_exists(const struct submit *submit, struct error *err)
{
	const struct session *session = &submit->session;

	if (submit->submission.script == NULL || submit->submission.named.count > 0)
		return true;

	char *folder = path_join(session->destination->path, session->project.here);
	char *path = path_from_tidy(folder, submit->submission.script);
	const struct location script = {session->remote, path};
	struct listing found = {0};
	bool ok = wildcards_match(&script, LOCATION_LINKS_KEPT, &found, err);

	if (ok && (found.count == 0 || found.items[0].stamp.type == STAMP_ABSENT)) {
		const struct location here = {NULL, submit->submission.script};
		const bool like_command =
			strpbrk(here.path, "./") == NULL && submit->submission.arguments.count > 0;

		ok = location_error(&script, FAULT_MISSING, "read the script", err);
		if (like_command ||
			!(location_hint_missing(&here, err) || location_hint_missing(&script, err)))
			(void)error_hint(
				err, "check its name; if it is a command, put -- before it");
	}
	listing_free(&found);
	free(path);
	free(folder);
	return ok;
}

static bool read_sweep(struct submission *submission, const struct strlist *each, struct error *err)
{
	for (size_t i = 0; i < each->count; i++)
		if (!sweep_add(&submission->sweep, each->items[i], err))
			return false;
	return sweep_plan_check_typed(submission, err);
}

/* Start-up files may read what a build makes, so sbatch's login then waits for that. */
static void prepare_login(const struct cluster *cluster)
{
	if (cluster->destination->build == NULL)
		remote_prepare_login(cluster->remote);
}

/* Other jobs may be running what was built in an earlier snapshot. */
static bool wants_build(const struct submit *submit)
{
	struct sbatch_options typed = {0};

	(void)sbatch_parse(&typed, &submit->submission.options, 0);
	return submit->cluster.destination->build != NULL && !submit->no_build &&
		submit->place != SUBMIT_IN_OLD_SNAPSHOT && !typed.submits_nothing;
}

bool submit_open(struct submit *submit, const char *remote, const struct strlist *words,
	const struct strlist *each, struct error *err)
{
	struct session *session = &submit->session;
	struct project project = {0};

	*submit = (struct submit){0};

	/* A mistake is found before it costs a login. Outside a project, session_open says so. */
	const bool ok = project_open(&project, err) &&
		(project.root == NULL ||
			(submission_read(&submit->submission, &project, words, err) &&
				read_sweep(&submit->submission, each, err)));
	project_free(&project);
	if (!ok || !session_open(session, remote, SESSION_PROJECT, err) ||
		!typed_ids_fill_dependency(&session->project, session->destination->name,
			&submit->submission.options, err))
		return false;
	cluster_open(&submit->cluster, &session->project, session->destination, session->remote);
	prepare_login(&submit->cluster);
	return true;
}

void submit_open_on(struct submit *submit, const struct cluster *cluster, const char *folder)
{
	*submit = (struct submit){.session = {.project = *cluster->project,
					  .destination = cluster->destination,
					  .remote = cluster->remote},
		.borrows_session = true,
		.elsewhere = *cluster->project};
	submit->elsewhere.here = xstrdup(folder);
	cluster_open(&submit->cluster, &submit->elsewhere, cluster->destination, cluster->remote);
	prepare_login(cluster);
}

static bool take_turn(struct submit *submit, struct error *err)
{
	struct session *session = &submit->session;

	session->has_turn = session->has_turn || push_take_turn(session, &submit->turn, err);
	return session->has_turn;
}

static void end_turn(struct submit *submit)
{
	if (submit->session.has_turn)
		fd_close(&submit->turn);
	submit->session.has_turn = false;
}

void submit_close(struct submit *submit)
{
	end_turn(submit);
	if (submit->cluster.remote != NULL)
		cluster_close(&submit->cluster);
	submission_free(&submit->submission);
	project_files_free(&submit->files);
	strlist_free(&submit->shared);
	job_list_free(&submit->earlier);
	free(submit->elsewhere.here);
	if (!submit->borrows_session)
		session_close(&submit->session);
}

void submit_use_new_snapshot(struct submit *submit)
{
	submit->place = SUBMIT_IN_NEW_SNAPSHOT;
}

/* The record of a job that another submitted may have only its folder. */
bool submit_use_snapshot_of(struct submit *submit, uint32_t number, struct error *err)
{
	if (!ledger_load(&submit->cluster.ledger, number, &submit->earlier, err))
		return false;

	struct job *job = &submit->earlier.items[0];
	if (job->parts.snapshot == NULL && !snapshot_mark_job(&submit->cluster, job->folder, job))
		return error_set(err, ERROR_USAGE, "name a job that was submitted with --snapshot",
			job->tasks.count > 0 ? "job %s has no snapshot on %s"
					     : "this project has no job %s on %s",
			job_id_text(job_id_whole(number)).text, submit->session.destination->name);
	submit->place = SUBMIT_IN_OLD_SNAPSHOT;
	submit->submission.snapshot = xstrdup(job->parts.snapshot);
	return true;
}

static bool check_early(struct remote *remote, void *context, struct error *err)
{
	struct submit *submit = context;

	(void)remote;
	return (!wants_build(submit) || build_check_access(&submit->cluster, err)) &&
		submission_check_early(&submit->submission, &submit->cluster, err);
}

bool submit_check_before_push(struct submit *submit, struct error *err)
{
	return check_script_exists(submit, err) &&
		remote_retry(submit->cluster.remote, check_early, submit, err) &&
		take_turn(submit, err);
}

struct sync_options submit_push_options(struct submit *submit)
{
	return (struct sync_options){.also = &submit->submission.named,
		.seen = submit->place == SUBMIT_IN_NEW_SNAPSHOT ? &submit->files : NULL};
}

/* Lists the paths that a snapshot links to, below which the push left something undone. */
static void list_unsettled(struct submit *submit, const struct sync_report *report)
{
	strlist_free(&submit->shared);
	for (size_t i = 0; i < report->count; i++) {
		const enum sync_outcome outcome = report->items[i].outcome;
		const char *top =
			outcome == SYNC_WAITING || outcome == SYNC_HELD || outcome == SYNC_CONFLICT
			? project_files_shared_above(&submit->files, report->items[i].path)
			: NULL;

		if (top != NULL && !strlist_has(&submit->shared, top))
			strlist_add(&submit->shared, top);
	}
}

bool submit_push_shared(
	struct submit *submit, const struct sync_result *push, struct sync_options *options)
{
	const struct strlist *script = &submit->submission.named;

	if (!push->ok || !push->report.held_for_jobs || sync_result_has_failures(push))
		return false;
	list_unsettled(submit, &push->report);
	*options = (struct sync_options){.only = &submit->shared,
		.also = script->count > 0 && path_below_any(script->items[0], &submit->shared)
			? script
			: NULL};
	return submit->shared.count > 0;
}

static bool leaves_conflicts(struct submit *submit, const struct sync_result *push)
{
	if (submit->place != SUBMIT_IN_NEW_SNAPSHOT)
		return sync_result_has_conflicts(push);
	list_unsettled(submit, &push->report);
	return submit->shared.count > 0;
}

bool submit_accept_push(struct submit *submit, const struct sync_result *push, struct error *err)
{
	const struct session *session = &submit->session;
	const size_t *totals = push->report.totals;
	const bool failed =
		push->ok ? sync_result_has_failures(push) : push->err.kind != ERROR_CONFLICT;

	if (totals[SYNC_NEW] + totals[SYNC_RESTORED] + totals[SYNC_UPDATED] + totals[SYNC_MOVED] +
			totals[SYNC_REMOVED] >
		0)
		remote_note_changes(session->remote, session->destination->path);
	submit->submission.just_pushed = submit->place == SUBMIT_IN_NEW_SNAPSHOT ||
		totals[SYNC_EDITED] + totals[SYNC_SKIPPED] == 0;
	return (push->ok && !failed && !leaves_conflicts(submit, push)) ||
		error_set(err, failed ? ERROR_FAILED : ERROR_CONFLICT,
			submit->place == SUBMIT_IN_NEW_SNAPSHOT
				? "fix that, and submit the job again"
				: "fix that, or use --no-push to run the code that is there",
			"the job was not submitted, since the push did not succeed");
}

/* ---- Snapshots ---- */

/* A folder that an earlier try left unfinished is erased by a later push. */
static bool make_snapshot(struct remote *remote, void *context, struct error *err)
{
	struct submit *submit = context;
	struct submission *submission = &submit->submission;

	(void)remote;
	free(submission->snapshot);
	submission->snapshot = NULL;
	submission->builds = wants_build(submit);
	return submission_check_preview(submission, &submit->cluster, true, err) &&
		snapshot_make(&submit->cluster, submission, &submit->files, submit->meter,
			&submission->snapshot, err);
}

static bool read_old_code(void *code, const struct listing_entry *file, struct buf *content)
{
	return code_read(code, file, content);
}

static void note_edited_script(const struct submission *submission)
{
	struct buf text = {0};
	struct error ignored;

	if (submission->rerun_of == 0 && submission->named.count > 0 &&
		submission->text.text != NULL &&
		file_read(&text, submission->script, BATCH_SCRIPT_BYTES_MAX, NULL, &ignored) &&
		strcmp(buf_string(&text), submission->text.text) != 0)
		log_warning("%s has changed since the snapshot was made; the job runs it as it was "
			    "then",
			submission->script);
	buf_free(&text);
}

static bool reuse_snapshot(struct remote *remote, void *context, struct error *err)
{
	struct submit *submit = context;
	struct submission *submission = &submit->submission;
	struct code code;
	struct error ignored;
	const bool recorded =
		code_open(&code, submit->session.project.root, submit->earlier.items, &ignored);
	const struct fill_stored stored = {
		.read = recorded ? read_old_code : NULL, .context = &code};
	const bool ok = reuse_restore(&submit->cluster, submission->snapshot, stored, err) &&
		submission_check_preview(submission, &submit->cluster, false, err) &&
		reuse_admit(&submit->cluster, submission, submission->snapshot, err);

	(void)remote;
	if (ok)
		note_edited_script(submission);
	code_close(&code);
	return ok;
}

static bool prepare_place(struct submit *submit, struct error *err)
{
	return submit->place == SUBMIT_IN_DESTINATION ||
		remote_retry(submit->cluster.remote,
			submit->place == SUBMIT_IN_NEW_SNAPSHOT ? make_snapshot : reuse_snapshot,
			submit, err);
}

static void settle_place(struct submit *submit, struct send_outcome outcome)
{
	const char *snapshot = submit->submission.snapshot;
	struct error err;

	if (snapshot != NULL && outcome.number != 0 &&
		!snapshot_link_job(&submit->cluster, snapshot, outcome.number, &err))
		log_warning("the job is queued, but has no symlink to its folder: %s", err.message);
	if (snapshot != NULL && outcome.number == 0 && !outcome.unsure &&
		submit->place == SUBMIT_IN_NEW_SNAPSHOT)
		clear_unused(&submit->cluster, snapshot);
}

/* ---- Submitting ---- */

static bool check(struct remote *remote, void *context, struct error *err)
{
	struct submit *submit = context;

	(void)remote;
	return submission_check(&submit->submission, &submit->cluster, err);
}

/* Unless the laptop's files were all just sent, the record tells what the destination holds. */
static void record_code(struct submit *submit)
{
	const struct session *session = &submit->session;
	struct submission *submission = &submit->submission;
	struct listing files = {0};
	struct error err;

	if (submit->place == SUBMIT_IN_OLD_SNAPSHOT) {
		submission->code = code_version_of(submit->earlier.items);
		return;
	}
	if (submit->place == SUBMIT_IN_NEW_SNAPSHOT)
		project_files_list_code(&submit->files, &files);
	if (submit->place == SUBMIT_IN_DESTINATION &&
		!code_list_pushed(&session->project, session->destination, &files, &err))
		log_warning("the job's code is not recorded: %s", err.message);
	else if (files.count > 0 || submission->just_pushed)
		code_record(session->project.root, &files,
			submission->just_pushed ||
				code_is_as_here(&session->project, session->destination, &files),
			&submission->code);
	listing_free(&files);
}

/* It comes before the checks, which look for the programs that it makes. */
static bool build(const struct submit *submit, struct error *err)
{
	const struct cluster *cluster = &submit->cluster;
	const char *snapshot = submit->submission.snapshot;

	if (wants_build(submit) &&
		!build_run(cluster, snapshot != NULL ? snapshot : cluster->destination->path, err))
		return false;
	if (cluster->destination->build != NULL)
		remote_prepare_login(cluster->remote);
	return true;
}

bool submit_run(struct submit *submit, struct submit_report *report, struct error *err)
{
	const struct submission *submission = &submit->submission;
	struct send_outcome outcome = {0};
	bool ok = take_turn(submit, err) && prepare_place(submit, err);

	if (ok)
		record_code(submit);
	ok = ok && build(submit, err) && remote_retry(submit->cluster.remote, check, submit, err) &&
		send_submission(submission, &submit->cluster, &outcome, err);
	end_turn(submit);
	settle_place(submit, outcome);
	*report = (struct submit_report){.id = job_id_whole(outcome.number),
		.folder = submission->work,
		.wait = submission->wait || submission->asked.wait};
	return ok;
}
