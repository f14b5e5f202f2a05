/* Opening a project's connection, and running a sync over it. */
#include "ccsync/cli/session.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/cli/commands/sync/report.h"
#include "ccsync/cli/output.h"
#include "ccsync/cli/progress.h"
#include "ccsync/config/destination.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/link_check.h"

bool session_find(struct session *session, const struct invocation *call, enum session_scope scope,
	struct error *err)
{
	*session = (struct session){.json = call->json};
	if (!project_open(&session->project, err))
		return false;
	if (session->project.root == NULL && (scope == SESSION_PROJECT || call->remote == NULL))
		return error_set(err, ERROR_USAGE,
			scope == SESSION_PROJECT ? "run `ccsync init HOST` in the project's folder"
						 : "name a host with -R, or run `ccsync init HOST` "
						   "in a project's folder",
			"this folder is not in a ccsync project");
	return project_destination(&session->project, call->remote, scope == SESSION_ANY_HOST,
		&session->destination, err);
}

bool session_connect(struct session *session, struct error *err)
{
	return remote_open(&session->remote, &session->destination->ssh, err);
}

bool session_open(struct session *session, const struct invocation *call, enum session_scope scope,
	struct error *err)
{
	return session_find(session, call, scope, err) && session_connect(session, err);
}

bool session_open_for(struct session *session, const struct invocation *call, struct strlist *paths,
	struct error *err)
{
	return session_find(session, call, SESSION_PROJECT, err) &&
		session_paths(session, &call->operands, paths, err) &&
		session_connect(session, err);
}

void session_close(struct session *session)
{
	if (session->remote != NULL)
		remote_close(session->remote);
	project_free(&session->project);
	*session = (struct session){0};
}

bool session_paths(const struct session *session, const struct strlist *typed,
	struct strlist *paths, struct error *err)
{
	for (size_t i = 0; i < typed->count; i++) {
		char *path = NULL;

		if (!project_relative(&session->project, typed->items[i], &path, err))
			return false;
		strlist_take(paths, path);
	}
	return true;
}

struct attempt {
	const struct session *session;
	sync_function *sync;
	const struct sync_options *options;
	struct sync_report *report;
	struct link_check *link_check; /* or NULL */
};

static bool attempt_sync(struct remote *remote, void *context, struct error *err)
{
	const struct attempt *a = context;
	const struct destination *destination = a->session->destination;
	char *address = destination_address(destination);
	struct sync_pair pair = {
		a->session->project.root, destination->name, a->session->project.checkout, address};
	bool ok = remote_tree(remote, destination->path, &pair.remote, err) &&
		(a->link_check == NULL || link_check_ask(a->link_check, err)) &&
		a->sync(&pair, a->options, a->report, err);
	struct error unheard;

	if (a->link_check != NULL)
		ok = link_check_hear(a->link_check, ok ? err : &unheard) && ok;
	tree_free(pair.remote);
	free(address);
	return ok;
}

bool session_sync(struct session *session, sync_function *sync, const struct sync_options *options,
	struct sync_report *report, struct error *err)
{
	return remote_persist(session->remote, attempt_sync,
		&(struct attempt){session, sync, options, report, NULL}, err);
}

/* A whole run also fails if this machine has no room for its state. */
static bool cluster_is_full(const struct session *session, const struct error *err)
{
	char *state = xasprintf(" %s/" TREE_STATE, session->project.root);
	const bool full = fault_is_full(err->fault) && strstr(err->message, state) == NULL;

	free(state);
	return full;
}

/* Has the first path that did not fit say which limit it met. False if all did fit. */
static bool explain_full(
	const struct storage *storage, const struct sync_report *report, struct error *full)
{
	for (size_t i = 0; i < report->count; i++) {
		const struct sync_item *item = &report->items[i];

		if (fault_is_full(item->fault)) {
			char *path = path_join(storage->destination->path, item->path);

			(void)storage_explain_full(storage, path, item->fault, full);
			free(path);
			return true;
		}
	}
	return false;
}

int session_push(
	struct session *session, const struct sync_options *options, struct sync_report *report)
{
	struct storage storage = {&session->project, session->destination, session->remote};
	struct progress *progress = progress_new();
	struct sync_options shown = *options;
	struct short_text aside = {""};
	struct link_check link_check = {
		.storage = &storage, .named = options->paths, .brief = &aside};
	struct attempt attempt = {
		session, sync_push, &shown, report, options->only == NULL ? &link_check : NULL};
	struct error err = {0}, full;
	const double start = clock_elapsed();

	shown.meter = progress_meter(progress);
	shown.admit = link_check_admit;
	shown.admit_context = &link_check;

	const bool ok = storage_before_push(&storage, &aside, &err) &&
		remote_persist(session->remote, attempt_sync, &attempt, &err);
	progress_free(progress);
	if (ok && options->only != NULL && report->count == 0)
		return STATUS_OK;
	report_explain(session, report, DIRECTION_PUSH,
		explain_full(&storage, report, &full) ? &full : NULL);
	if (!ok && cluster_is_full(session, &err))
		(void)storage_explain_full(&storage, session->destination->path, err.fault, &err);
	if (!ok)
		return output_error(&err);
	report_summarise(session, report, clock_elapsed() - start, aside.text);
	if (options->only == NULL)
		storage_after_push(&storage, report->totals[OUTCOME_RESTORED] > 0);
	return report_status(report);
}

int session_preview(
	struct session *session, enum direction direction, const struct sync_options *options)
{
	struct sync_options dry = *options;
	struct sync_report report = {0};
	struct error err;
	int status = STATUS_OK;

	dry.dry_run = true;
	if (session_sync(session, direction == DIRECTION_PUSH ? sync_push : sync_pull, &dry,
		    &report, &err)) {
		status = report_status(&report);
		report_list(&report, direction);
		report_left_out(&report);
		report_advise(&report, direction);
		report_summarise(
			session, &report, -1, report.count > 0 ? "nothing was changed" : "");
		report_json(session, &report, status);
	} else {
		status = output_error(&err);
	}
	sync_report_free(&report);
	return status;
}
