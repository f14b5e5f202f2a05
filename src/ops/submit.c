/* The steps of a submission, in order. */
#include "ccsync/ops/submit.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/files/wildcards.h"
#include "ccsync/jobs/submit/send.h"
#include "ccsync/jobs/submit/sweep_plan.h"
#include "ccsync/jobs/typed_ids.h"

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
		(void)location_error(&script, FAULT_MISSING, "read the script", err);
		ok = error_hint(err, "check its name; if it is a command, put -- before it");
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
			&submit->submission.options, err) ||
		!check_script_exists(submit, err))
		return false;
	cluster_open(&submit->cluster, &session->project, session->destination, session->remote);
	remote_prepare_login(session->remote);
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
	remote_prepare_login(cluster->remote);
}

void submit_close(struct submit *submit)
{
	if (submit->cluster.remote != NULL)
		cluster_close(&submit->cluster);
	submission_free(&submit->submission);
	free(submit->elsewhere.here);
	if (!submit->borrows_session)
		session_close(&submit->session);
}

static bool check_early(struct remote *remote, void *context, struct error *err)
{
	struct submit *submit = context;

	(void)remote;
	return submission_check_early(&submit->submission, &submit->cluster, err);
}

bool submit_check_before_push(struct submit *submit, struct error *err)
{
	return remote_retry(submit->cluster.remote, check_early, submit, err);
}

struct sync_options submit_push_options(const struct submit *submit)
{
	return (struct sync_options){.also = &submit->submission.named};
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
	submit->submission.just_pushed = totals[SYNC_EDITED] + totals[SYNC_SKIPPED] == 0;
	return (push->ok && !failed && !sync_result_has_conflicts(push)) ||
		error_set(err, failed ? ERROR_FAILED : ERROR_CONFLICT,
			"see to it, or use --no-push to run the code that is there",
			"the job was not submitted, since the push did not succeed");
}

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

	if (!code_list_pushed(&session->project, session->destination, &files, &err))
		log_warning("the job's code is not recorded: %s", err.message);
	else if (files.count > 0 || submission->just_pushed)
		code_record(session->project.root, &files,
			submission->just_pushed ||
				code_is_as_here(&session->project, session->destination, &files),
			&submission->code);
	listing_free(&files);
}

bool submit_run(struct submit *submit, struct submit_report *report, struct error *err)
{
	const struct submission *submission = &submit->submission;
	uint32_t number = 0;

	record_code(submit);

	const bool ok = remote_retry(submit->cluster.remote, check, submit, err) &&
		send_submission(submission, &submit->cluster, &number, err);

	*report = (struct submit_report){.id = job_id_whole(number),
		.folder = submission->work,
		.wait = submission->wait || submission->asked.wait};
	return ok;
}
