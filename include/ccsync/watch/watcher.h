/* Waits until files of a project change. It looks only at this machine. */
#pragma once

#include "ccsync/tree/tree.h"

/* Two regions, as in watch/region.h. A path whose type changed is in both. */
struct watcher_changes {
	struct strlist written; /* new or altered */
	struct strlist removed; /* gone, or newly ignored */
};

struct watcher;

/* Watches what selection_scan gives for these two, which it borrows. Free it either way. */
bool watcher_open(struct watcher **watcher, const struct tree *local, const struct strlist *named,
	struct error *err);
void watcher_free(struct watcher *watcher);

/* Makes the next wait look at everything, for when `named` has changed. */
void watcher_rescan(struct watcher *watcher);

/*
 * Returns when something has changed, or after `seconds` (which may be INFINITY), and fills in the
 * changes. Fails if the project cannot be scanned; a later call reports what was missed.
 */
bool watcher_wait(struct watcher *watcher, double seconds, struct watcher_changes *changes,
	struct error *err);
void watcher_changes_free(struct watcher_changes *changes);
