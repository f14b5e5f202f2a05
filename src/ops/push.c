/* A push: the storage checks around the sync, and which limit a full disk met. */
#include "ccsync/ops/push.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/snapshot/clear.h"
#include "ccsync/ops/scratch/place.h"
#include "ccsync/ops/trash.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/storage/disk_space.h"
#include "ccsync/storage/link_check.h"
#include "ccsync/storage/scratch_links.h"
#include "ccsync/storage/write_check.h"

struct push_call {
	const struct session *session;
	struct sync_options options;
	struct sync_report *report;
	struct link_check *link_check; /* or NULL */
	struct scratch_links scratch;
	struct scratch_links_check scratch_check;
	struct queued queued;
};

/* The link check's answer is read before anything else that may use the same channel. */
static bool await_link_check(const struct push_call *call, struct error *err)
{
	return call->link_check == NULL || link_check_wait(call->link_check, err);
}

static bool repair_scratch(void *context, bool *again, struct error *err)
{
	struct push_call *call = context;
	const struct storage_context storage = session_storage(call->session);

	return scratch_links_check_wait(&call->scratch_check, again, err) &&
		(!*again ||
			(await_link_check(call, err) &&
				scratch_links_repair(&call->scratch, &storage, err)));
}

static bool check_room(
	void *context, const char *folder, uint64_t bytes, uint64_t files, struct error *err)
{
	const struct push_call *call = context;
	const struct storage_context storage = session_storage(call->session);
	char *path = path_join(storage.destination->path, folder);
	const bool ok =
		await_link_check(call, err) && disk_space_check(&storage, path, bytes, files, err);

	free(path);
	return ok;
}

static bool push_pair(const struct sync_pair *pair, void *context, struct error *err)
{
	struct push_call *call = context;
	const struct storage_context storage = session_storage(call->session);
	struct error ignored;
	bool broken = false;

	call->options.on_scratch = &call->scratch.folders;

	bool ok = scratch_links_load(&call->scratch, pair->root, storage.destination, err) &&
		(call->options.dry_run ||
			scratch_links_check_send(
				&call->scratch_check, &call->scratch, &storage, err)) &&
		(call->link_check == NULL || link_check_send(call->link_check, err)) &&
		sync_push(pair, &call->options, call->report, err);
	ok = scratch_links_check_wait(&call->scratch_check, &broken, ok ? err : &ignored) && ok;
	scratch_links_free(&call->scratch);
	return await_link_check(call, ok ? err : &ignored) && ok;
}

static bool check_jobs(void *context, const struct sync_impact *impact, struct sync_ruling *ruling,
	struct error *err)
{
	struct push_call *call = context;

	return await_link_check(call, err) && queued_check(&call->queued, impact, ruling, err);
}

/* The helper checks for itself that no link stands on the way to the destination. */
static bool may_send_early(void *context, const char **resolved)
{
	const struct push_call *call = context;

	*resolved = call->link_check != NULL ? call->link_check->absolute : NULL;
	return !queued_any_open(call->queued.cluster);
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

bool push_take_turn(const struct session *session, int *lock, struct error *err)
{
	const struct destination *first = session->project.destinations.items;

	while (first != session->destination &&
		!destination_is_same_folder(first, session->destination))
		first++;

	char *path = xasprintf(
		"%s/" TREE_STATE "/remotes/%s/push.lock", session->project.root, first->name);
	const bool ok = file_make_parents(path, 0700, err) && file_lock(path, lock, err);

	free(path);
	return ok;
}

bool push_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	const struct storage_context storage = session_storage(session);
	struct link_check link_check = {
		.storage = &storage, .named = options->paths, .brief = &result->storage_note};
	struct push_call call = {.session = session,
		.options = *options,
		.report = &result->report,
		.link_check = options->only == NULL ? &link_check : NULL};
	const double start = clock_elapsed();
	int turn = -1;

	call.options.prepare = repair_scratch;
	call.options.admit = check_room;
	call.options.may_send_early = may_send_early;
	call.options.context = &call;
	*result = (struct sync_result){0};
	result->ok = (session->has_turn || push_take_turn(session, &turn, &result->err)) &&
		write_check_before_push(&storage, &result->storage_note, &result->err) &&
		push_among_jobs(session, &call, result);
	fd_close(&turn);
	explain_full(session, &storage, result);
	result->seconds = clock_elapsed() - start;
	return result->ok;
}

void push_recheck_storage(const struct session *session, const struct sync_options *options,
	const struct sync_result *result)
{
	const struct storage_context storage = session_storage(session);
	struct cluster cluster;

	if (!result->ok || options->only != NULL)
		return;
	write_check_after_push(&storage, result->report.totals[SYNC_RESTORED] > 0);
	if (result->report.first)
		scratch_place_suggest(session, &result->report.ignored_folders);
	cluster_open(&cluster, &session->project, session->destination, session->remote);
	clear_if_due(&cluster);
	cluster_close(&cluster);
}

bool push_dry_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	struct push_call call = {
		.session = session, .options = *options, .report = &result->report};

	call.options.dry_run = true;
	*result = (struct sync_result){0};
	result->ok = push_among_jobs(session, &call, result);
	return result->ok;
}

bool push_preview(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	struct push_call call = {
		.session = session, .options = *options, .report = &result->report};

	call.options.dry_run = true;
	*result = (struct sync_result){0};
	result->ok = session_with_pair(session, push_pair, &call, &result->err);
	return result->ok;
}
