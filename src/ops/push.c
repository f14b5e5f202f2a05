/* A push: the storage checks around the sync, and which limit a full disk met. */
#include "ccsync/ops/push.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/snapshot/clear.h"
#include "ccsync/ops/trash.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/disk_space.h"
#include "ccsync/storage/link_check.h"
#include "ccsync/storage/write_check.h"

struct push_call {
	struct sync_options options;
	struct sync_report *report;
	struct link_check *link_check; /* or NULL */
	struct queued queued;
};

static bool push_pair(const struct sync_pair *pair, void *context, struct error *err)
{
	const struct push_call *call = context;
	struct error ignored;

	if (call->link_check == NULL)
		return sync_push(pair, &call->options, call->report, err);

	const bool ok = link_check_send(call->link_check, err) &&
		sync_push(pair, &call->options, call->report, err);
	return link_check_wait(call->link_check, ok ? err : &ignored) && ok;
}

/* The link check's answer is read first, since the check of jobs may use the same channel. */
static bool check_jobs(void *context, const struct sync_impact *impact, struct sync_ruling *ruling,
	struct error *err)
{
	struct push_call *call = context;

	return (call->link_check == NULL || link_check_wait(call->link_check, err)) &&
		queued_check(&call->queued, impact, ruling, err);
}

static bool push_among_jobs(
	const struct session *session, struct push_call *call, struct sync_result *result)
{
	struct cluster cluster;

	cluster_open(&cluster, &session->project, session->destination, session->remote);
	call->queued = (struct queued){
		.cluster = &cluster, .options = &call->options.jobs, .report = &result->jobs};
	call->options.jobs.check = check_jobs;
	call->options.jobs.context = call;

	const bool ok = session_with_pair(session, push_pair, call, &result->err);
	queued_finish(&call->queued, &result->report, call->options.dry_run);
	call->queued = (struct queued){0};
	cluster_close(&cluster);
	return ok;
}

static struct storage_context storage_of(const struct session *session)
{
	return (struct storage_context){.project = &session->project,
		.destination = session->destination,
		.remote = session->remote};
}

/* Asks which limit was met by the first path that did not fit, and by the run as a whole. */
static void explain_full(const struct session *session, const struct storage_context *storage,
	struct sync_result *result)
{
	const char *folder = storage->destination->path;
	struct error *err = &result->err;

	for (size_t i = 0; i < result->report.count && !result->full; i++) {
		const struct sync_item *item = &result->report.items[i];

		if (fault_is_full(item->fault)) {
			char *path = path_join(folder, item->path);

			result->full = true;
			(void)disk_space_explain_full(
				storage, path, item->fault, &result->full_error);
			trash_add_hint(session, SIDE_REMOTE, &result->full_error);
			free(path);
		}
	}
	/* A run also fails if this machine has no room for its state. */
	if (result->ok || (!fault_is_full(err->fault) && err->fault != FAULT_WILL_NOT_FIT))
		return;

	const enum side side = err->side;
	if (side == SIDE_REMOTE && err->fault != FAULT_WILL_NOT_FIT)
		(void)disk_space_explain_full(storage, folder, err->fault, err);
	trash_add_hint(session, side, err);
}

bool push_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	const struct storage_context storage = storage_of(session);
	struct link_check link_check = {
		.storage = &storage, .named = options->paths, .brief = &result->storage_note};
	struct push_call call = {.options = *options,
		.report = &result->report,
		.link_check = options->only == NULL ? &link_check : NULL};
	const double start = clock_elapsed();

	call.options.admit = link_check_before_transfer;
	call.options.admit_context = &link_check;
	*result = (struct sync_result){0};
	result->ok = write_check_before_push(&storage, &result->storage_note, &result->err) &&
		push_among_jobs(session, &call, result);
	explain_full(session, &storage, result);
	result->seconds = clock_elapsed() - start;
	return result->ok;
}

void push_recheck_storage(const struct session *session, const struct sync_options *options,
	const struct sync_result *result)
{
	const struct storage_context storage = storage_of(session);
	struct cluster cluster;

	if (!result->ok || options->only != NULL)
		return;
	write_check_after_push(&storage, result->report.totals[SYNC_RESTORED] > 0);
	cluster_open(&cluster, &session->project, session->destination, session->remote);
	clear_if_due(&cluster);
	cluster_close(&cluster);
}

bool push_dry_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	struct push_call call = {.options = *options, .report = &result->report};

	call.options.dry_run = true;
	*result = (struct sync_result){0};
	result->ok = push_among_jobs(session, &call, result);
	return result->ok;
}

bool push_preview(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	struct push_call call = {.options = *options, .report = &result->report};

	call.options.dry_run = true;
	*result = (struct sync_result){0};
	result->ok = session_with_pair(session, push_pair, &call, &result->err);
	return result->ok;
}
