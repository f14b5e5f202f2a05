/* A parallel walk of folders on this machine. It serves the local tree's scan and the project's. */
#pragma once

#include "ccsync/os/pool.h"
#include "ccsync/tree/tree.h"

/*
 * Does what tree_scan promises, for the local tree whose root is open as `root` (a descriptor fit
 * for the *at calls). `tree` says which links to follow.
 */
void walk_scan(const struct tree *tree, int root, struct pool *pool, const struct tree_scan *scan,
	tree_scan_visitor *visit, void *context);

/*
 * Fills in all of `entry` but its path from `name` in the open `folder`, as tree_stat promises for
 * a path with no past. `link` has PATH_BYTES_MAX bytes, and receives a link's text.
 */
void walk_examine(
	int folder, const char *name, bool follow, struct listing_entry *entry, char *link);

/* A folder whose names have been read. */
struct walk_folder;

/* False only if no name in the folder is `name`, in any case. */
bool walk_folder_may_have(const struct walk_folder *folder, const char *name);

/* Steers a walk. Its calls come from several threads at once. `state` is the filter's own. */
struct walk_filter {
	/* Returns the state for a folder's content, given its parent's, or NULL to pass it over. */
	const void *(*enter)(void *context, const void *state, const char *path,
		const struct walk_folder *folder);
	/* False if the path is to be neither reported nor entered. It mostly saves the stat too. */
	bool (*admit)(void *context, const void *state, const char *path, bool is_folder);
	/* The spelling to use for a name in the open folder, which the walk frees; or NULL. */
	char *(*respell)(int folder, const char *name); /* may be NULL */
	const void *const *states; /* what `enter` is given for each of the scan's folders */
};

/* walk_scan through a filter, which gets the visitor's context. */
void walk_filtered(const struct tree *tree, int root, struct pool *pool,
	const struct tree_scan *scan, const struct walk_filter *filter, tree_scan_visitor *visit,
	void *context);
