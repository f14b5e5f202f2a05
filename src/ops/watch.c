/* When to push: writes at once, removals once they have stopped, and again after a lost link. */
#include "ccsync/ops/watch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/local.h"
#include "ccsync/watch/region.h"
#include "ccsync/watch/watcher.h"

/* An `rm -r` is judged as a whole once nothing has been removed for this long. */
static const double SETTLE_SECONDS = 3;
static const double RETRY_SECONDS_MIN = 1, RETRY_SECONDS_MAX = 30;

struct watch {
	struct session *session;
	const char *remote; /* as it was named, or NULL */
	const struct sync_options *options;
	const struct watch_listener *listener;
	struct tree *local;
	struct strlist named; /* what the watcher looks at */
	struct watcher *watcher;
	struct watcher_changes unsent;
	double send_at, remove_at; /* INFINITY if nothing is due */
	double retry_seconds;
	bool whole_due; /* the destination has not had a whole push yet */
	bool held;      /* by jobs that have yet to start */
	double held_since;
	double ask_at;           /* when Slurm may next be asked */
	double ask_seconds;      /* the pause between two questions */
	struct error last_error; /* of a scan or of the settings, so that it is told once */
};

/* Earlier pushes may have named ignored files and links, which are kept up to date since. */
static void choose_paths(struct watch *watch, const struct sync_report *report)
{
	const size_t before = watch->named.count + watch->local->follow.count;

	strlist_free(&watch->named);
	strlist_free(&watch->local->follow);
	if (watch->options->paths != NULL)
		strlist_add_all(&watch->named, watch->options->paths);
	else
		strlist_add(&watch->named, "");
	strlist_add_all(&watch->named, &report->named);
	strlist_add_all(&watch->local->follow, &report->followed);
	if (watch->watcher != NULL && watch->named.count + watch->local->follow.count != before)
		watcher_rescan(watch->watcher);
}

/* A lost link and another checkout's lease pass by themselves; all else waits for a change. */
static void plan_retry(struct watch *watch, enum error_kind kind)
{
	watch->send_at = watch->remove_at = INFINITY;
	if (kind != ERROR_CONNECT && kind != ERROR_DISCONNECTED && kind != ERROR_CONFLICT)
		return;
	watch->retry_seconds =
		MIN_OF(MAX_OF(watch->retry_seconds * 2, RETRY_SECONDS_MIN), RETRY_SECONDS_MAX);
	watch->send_at = clock_elapsed() + watch->retry_seconds;
	log_note("trying again in %.0f s", watch->retry_seconds);
}

/* All stays unsent, and is tried again when Slurm may be asked. */
static void wait_for_jobs(struct watch *watch, double start, bool deferred)
{
	if (!watch->held)
		watch->held_since = start;
	watch->held = true;
	watch->send_at = watch->ask_at;
	watch->retry_seconds = 0;
	if (!deferred)
		watch->remove_at = INFINITY;
}

static bool is_gone(const struct watch *watch, const char *path)
{
	char *whole = path_join(watch->local->root, path);
	struct stat st;
	const bool gone = lstat(whole, &st) != 0;

	free(whole);
	return gone;
}

/* Paths that failed go along with the next push. So does all that an unfinished one was given. */
static void update_unsent(struct watch *watch, const struct sync_result *result, bool deferred)
{
	const struct sync_report *report = &result->report;
	struct watcher_changes *unsent = &watch->unsent;
	const bool finished = result->ok && report->untried == 0;

	if (finished)
		strlist_free(&unsent->written);
	if (finished && !deferred)
		strlist_free(&unsent->removed);
	if (!finished && watch->whole_due)
		region_add(&unsent->removed, "");
	watch->whole_due = false;
	for (size_t i = 0; i < report->count; i++) {
		const char *path = report->items[i].path;

		if (report->items[i].outcome == SYNC_FAILED)
			region_add(
				is_gone(watch, path) ? &unsent->removed : &unsent->written, path);
	}
	if (!deferred || watch->unsent.removed.count == 0)
		watch->remove_at = INFINITY;
	else if (isinf(watch->remove_at))
		watch->remove_at = clock_elapsed() + SETTLE_SECONDS;
	watch->send_at = INFINITY;
	watch->retry_seconds = 0;
	watch->held = watch->held && deferred && watch->unsent.removed.count > 0;
}

/* False, with `*failure` set, if the push failed as a whole. */
static bool push(
	struct watch *watch, const struct strlist *only, bool deferred, enum error_kind *failure)
{
	const struct session *session = watch->session;
	const struct watch_listener *listener = watch->listener;
	struct sync_options options = *watch->options;
	struct sync_result result;
	const double start = clock_elapsed();

	options.only = only;
	options.defer_removals = deferred;
	options.jobs.ledger_only = start < watch->ask_at;
	/* Slurm counts whole seconds. */
	options.jobs.held_seconds = watch->held ? (int64_t)(start - watch->held_since) + 2 : 0;
	options.meter = listener->started(listener->context);

	const bool ok = push_run(session, &options, &result), ran = sync_result_ran(&result);
	const bool held = ran && result.report.held_for_jobs;
	const bool has_news = held ? !watch->held : only == NULL || result.report.count > 0;

	listener->ended(listener->context, has_news || !ok ? &result : NULL);
	push_recheck_storage(session, &options, &result);
	if (result.jobs.asked)
		watch->ask_at = clock_elapsed() + watch->ask_seconds;
	remote_release_channels(session->remote);
	if (has_news)
		listener->idle(listener->context, &result);
	if (ran && (only == NULL || region_is_everything(only)))
		choose_paths(watch, &result.report);
	/* Nothing was watching for removals during the push, so that time does not count. */
	watch->remove_at += clock_elapsed() - start;
	if (held) {
		wait_for_jobs(watch, start, deferred);
	} else if (ran) {
		update_unsent(watch, &result, deferred);
	} else {
		*failure = result.err.kind;
		plan_retry(watch, *failure);
	}
	sync_result_free(&result);
	return ran;
}

/* Removed paths are always included, since a new file may be one of them, moved. */
static bool push_unsent(struct watch *watch, enum error_kind *failure)
{
	struct strlist only = {0};

	region_add_all(&only, &watch->unsent.written);
	region_add_all(&only, &watch->unsent.removed);

	/* Removals that had settled when jobs held them are not put off again. */
	const bool deferred =
		clock_elapsed() < watch->remove_at && !(watch->held && isinf(watch->remove_at));
	const bool ran = push(watch, watch->whole_due ? NULL : &only, deferred, failure);
	strlist_free(&only);
	return ran;
}

static double next_due(const struct watch *watch)
{
	return MIN_OF(watch->send_at, watch->remove_at);
}

static void tell_once(struct watch *watch, const struct error *err)
{
	if (!error_repeats(err, &watch->last_error))
		watch->listener->failed(watch->listener->context, err);
	watch->last_error = *err;
}

static void wait_for_changes(struct watch *watch)
{
	const double seconds = next_due(watch) - clock_elapsed();
	struct watcher_changes changes;
	struct error err;

	if (!watcher_wait(watch->watcher, seconds, &changes, &err))
		tell_once(watch, &err);
	if (changes.written.count > 0) {
		watch->send_at = clock_elapsed();
		watch->last_error = (struct error){0};
	}
	if (changes.removed.count > 0)
		watch->remove_at = clock_elapsed() + SETTLE_SECONDS;
	region_add_all(&watch->unsent.written, &changes.written);
	region_add_all(&watch->unsent.removed, &changes.removed);
	watcher_changes_free(&changes);
}

static bool is_same_place(const struct session *a, const struct session *b)
{
	return destination_is_same_folder(a->destination, b->destination) &&
		strcmp(a->destination->name, b->destination->name) == 0 &&
		strcmp(a->project.checkout, b->project.checkout) == 0;
}

/* `init` or an editor may have changed the settings since the last push. Close `fresh` anyway. */
static bool read_settings(const struct watch *watch, struct session *fresh, struct error *err)
{
	const struct project *old = &watch->session->project;

	*fresh = (struct session){
		.project = {.root = xstrdup(old->root), .here = xstrdup(old->here)}};
	return project_read_trusted(&fresh->project, err) &&
		project_destination(
			&fresh->project, watch->remote, false, &fresh->destination, err);
}

/* Takes over `fresh`, if it can connect. */
static bool change_session(struct watch *watch, struct session *fresh, struct error *err)
{
	if (!session_connect(fresh, err))
		return false;
	session_close(watch->session);
	*watch->session = *fresh;
	watch->whole_due = true;
	watch->held = false;
	watch->ask_at = 0;
	log_note("the destination is now %s on %s", fresh->destination->path,
		fresh->destination->name);
	*fresh = (struct session){0};
	return true;
}

/* False, with `*failure` set, if the watch cannot go on. */
static bool push_due(struct watch *watch, enum error_kind *failure)
{
	struct session fresh;
	struct error err;
	bool goes_on = true;

	if (!read_settings(watch, &fresh, &err)) {
		/* Nothing is sent until they are mended. */
		tell_once(watch, &err);
		watch->remove_at = INFINITY;
		watch->send_at = clock_elapsed() + SETTLE_SECONDS;
	} else if (is_same_place(watch->session, &fresh) || change_session(watch, &fresh, &err)) {
		goes_on = push_unsent(watch, failure) || *failure != ERROR_USAGE;
	} else {
		watch->listener->failed(watch->listener->context, &err);
		*failure = err.kind;
		goes_on = false;
	}
	session_close(&fresh);
	return goes_on;
}

static enum error_kind keep_pushing(struct watch *watch)
{
	const char *root = watch->local->root;
	enum error_kind failure = ERROR_FAILED;
	struct error err;

	log_note("watching %s; Ctrl-C stops", root);
	for (;;) {
		wait_for_changes(watch);
		if (access(root, F_OK) != 0) {
			(void)fault_errno_error(&err, "watch", root);
			watch->listener->failed(watch->listener->context, &err);
			return err.kind;
		}
		if (clock_elapsed() >= next_due(watch) && !push_due(watch, &failure))
			return failure;
	}
}

enum error_kind watch_run(struct session *session, const char *remote,
	const struct sync_options *options, const struct watch_listener *listener)
{
	struct watch watch = {.session = session,
		.remote = remote,
		.whole_due = true,
		.options = options,
		.listener = listener,
		.local = local_tree_new(session->project.root),
		.send_at = INFINITY,
		.remove_at = INFINITY};
	struct error err;

	choose_paths(&watch, &(struct sync_report){0});
	/* Watching starts first, so that nothing saved during the first push is missed. */
	if (!refresh_pause(&watch.ask_seconds, &err) ||
		!watcher_open(&watch.watcher, watch.local, &watch.named, &err))
		listener->failed(listener->context, &err);
	else if (push(&watch, NULL, false, &err.kind))
		err.kind = keep_pushing(&watch);
	watcher_free(watch.watcher);
	watcher_changes_free(&watch.unsent);
	strlist_free(&watch.named);
	tree_free(watch.local);
	return err.kind;
}
