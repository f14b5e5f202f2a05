/*
 * Events only say where to look. What changed is the difference between a scan of those places and
 * a snapshot, so an editor's temporary files count for nothing, and a lack of events only means
 * looking everywhere.
 */
#include "ccsync/watch/watcher.h"

#include <math.h>
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/select/selection.h"
#include "ccsync/watch/region.h"
#include "watch/events.h"
#include "watch/pending.h"

/* Between rescans: long enough for them to take a small share of one core. */
static const double PAUSE_SECONDS_MIN = 0.25, PAUSE_SECONDS_MAX = 10, PAUSE_PER_SCAN = 25;

struct watcher {
	const struct tree *local;
	const struct strlist *named;
	struct events *events;
	struct pending pending;
	struct selection rules; /* the latest scan, less its entries */
	struct listing snapshot;
	double rescan_at; /* if events are not enough */
	bool scan_failed; /* so the next one covers everything */
};

static bool are_nested(const char *a, const char *b)
{
	return path_below(a, b) != NULL || path_below(b, a) != NULL;
}

static bool is_named(const struct watcher *watcher, const char *path)
{
	for (size_t i = 0; watcher->named != NULL && i < watcher->named->count; i++) {
		const char *other = watcher->named->items[i];

		if (other[0] != '\0' && are_nested(path, other))
			return true;
	}
	return false;
}

static void note_event(void *context, enum events_kind kind, const char *stored, bool is_folder)
{
	struct watcher *watcher = context;
	char *respelled = selection_respell(watcher->local->root, stored);
	const char *path = respelled != NULL ? respelled : stored;
	const double now = clock_elapsed();

	if (kind == EVENTS_LOST || selection_depends_on(path_name(path))) {
		char *folder = path_parent(path);

		pending_note(&watcher->pending, PENDING_RULES, folder, now);
		free(folder);
	} else if (listing_find(&watcher->snapshot, path) != NULL ||
		!selection_hides(&watcher->rules, path, is_folder) || is_named(watcher, path)) {
		pending_note(&watcher->pending,
			kind == EVENTS_WRITING ? PENDING_WRITING : PENDING_CHANGED, path, now);
	}
	free(respelled);
}

/* An edit right after a racy stamp may not alter it, so that file counts as changed once more. */
static bool differs(const struct listing_entry *old, const struct listing_entry *now,
	const struct strlist *region)
{
	return !stamp_matches(&old->stamp, &now->stamp) || old->stamp.mode != now->stamp.mode ||
		old->fault != now->fault ||
		(old->stamp.racy && (!now->stamp.racy || strlist_has(region, now->path)));
}

/* Negative if only `old` has the next path, positive if only `now` has it, and zero if both do. */
static int compare_next(const struct listing *old, size_t i, const struct listing *now, size_t j)
{
	if (i == old->count || j == now->count)
		return i == old->count ? 1 : -1;
	return path_compare(old->items[i].path, now->items[j].path);
}

/* Replaces the region in the snapshot with `found`, which also has the folders above it. */
static void update_snapshot(struct listing *snapshot, const struct strlist *region,
	const struct listing *found, struct watcher_changes *changes)
{
	struct listing merged = {0};

	for (size_t i = 0, j = 0; i < snapshot->count || j < found->count;) {
		const int order = compare_next(snapshot, i, found, j);

		if (order < 0) {
			const struct listing_entry *old = &snapshot->items[i++];

			if (path_below_any(old->path, region))
				region_add(&changes->removed, old->path);
			else
				(void)listing_add(&merged, old);
			continue;
		}

		const struct listing_entry *old = order == 0 ? &snapshot->items[i++] : NULL;
		const struct listing_entry *now = listing_add(&merged, &found->items[j++]);
		if (old != NULL && old->stamp.type != now->stamp.type)
			region_add(&changes->removed, now->path);
		if (old == NULL || differs(old, now, region))
			region_add(&changes->written, now->path);
	}
	listing_free(snapshot);
	*snapshot = merged;
}

static void watch_sources(
	struct watcher *watcher, const struct strlist *region, const struct selection *selection)
{
	struct strlist folders = {0}, files = {0};

	selection_sources(selection, &folders, &files);
	for (size_t i = 0; i < selection->entries.count; i++) {
		const struct listing_entry *entry = &selection->entries.items[i];

		if (entry->followed && entry->stamp.type == STAMP_FILE)
			strlist_take(&files, path_join(watcher->local->root, entry->path));
	}
	if (events_watch(watcher->events, region, &folders, &files))
		for (size_t i = 0; i < region->count; i++)
			pending_note(&watcher->pending, PENDING_CHANGED, region->items[i],
				clock_elapsed());
	strlist_free(&folders);
	strlist_free(&files);
}

static bool scan_region(struct watcher *watcher, struct strlist *region,
	struct watcher_changes *changes, struct error *err)
{
	const double start = clock_elapsed();
	struct selection selection;

	if (watcher->scan_failed)
		region_add(region, "");
	watcher->scan_failed =
		!selection_scan_quietly(&selection, watcher->local, watcher->named, region, err);
	if (!watcher->scan_failed) {
		watch_sources(watcher, region, &selection);
		update_snapshot(&watcher->snapshot, region, &selection.entries, changes);
		listing_free(&selection.entries);
		selection_free(&watcher->rules);
		watcher->rules = selection;
	} else {
		selection_free(&selection);
	}

	const double now = clock_elapsed(), pause_seconds = (now - start) * PAUSE_PER_SCAN;
	if (watcher->scan_failed || region_is_everything(region))
		watcher->rescan_at =
			now + MIN_OF(MAX_OF(pause_seconds, PAUSE_SECONDS_MIN), PAUSE_SECONDS_MAX);
	return !watcher->scan_failed;
}

bool watcher_open(struct watcher **watcher, const struct tree *local, const struct strlist *named,
	struct error *err)
{
	struct watcher_changes all = {0};
	struct strlist region = {0};

	*watcher = xmalloc(sizeof(**watcher));
	**watcher = (struct watcher){
		.local = local, .named = named, .events = events_open(local->root)};
	region_add(&region, "");

	const bool ok = scan_region(*watcher, &region, &all, err);
	watcher_changes_free(&all);
	strlist_free(&region);
	return ok;
}

void watcher_free(struct watcher *watcher)
{
	if (watcher == NULL)
		return;
	events_free(watcher->events);
	pending_free(&watcher->pending);
	selection_free(&watcher->rules);
	listing_free(&watcher->snapshot);
	free(watcher);
}

void watcher_rescan(struct watcher *watcher)
{
	pending_note(&watcher->pending, PENDING_CHANGED, "", clock_elapsed());
}

/* Adds the places that are due for a scan. Without events, only a rescan shows that nothing
 * changed. */
static void wait_for_region(struct watcher *watcher, double deadline, struct strlist *region)
{
	const bool rescans = watcher->scan_failed || !events_are_complete(watcher->events);
	const double rescan_at = rescans ? MIN_OF(watcher->rescan_at, deadline) : INFINITY;
	const double due = pending_due(&watcher->pending);

	events_wait(watcher->events, MIN_OF(MIN_OF(due, rescan_at), deadline) - clock_elapsed(),
		note_event, watcher);
	pending_take(&watcher->pending, clock_elapsed(), region);
	if (clock_elapsed() >= rescan_at)
		region_add(region, "");
}

bool watcher_wait(
	struct watcher *watcher, double seconds, struct watcher_changes *changes, struct error *err)
{
	const double deadline = clock_elapsed() + seconds;
	bool ok = true;

	*changes = (struct watcher_changes){0};
	do {
		struct strlist region = {0};

		wait_for_region(watcher, deadline, &region);
		ok = region.count == 0 || scan_region(watcher, &region, changes, err);
		strlist_free(&region);
	} while (ok && changes->written.count + changes->removed.count == 0 &&
		clock_elapsed() < deadline);
	return ok;
}

void watcher_changes_free(struct watcher_changes *changes)
{
	strlist_free(&changes->written);
	strlist_free(&changes->removed);
}
