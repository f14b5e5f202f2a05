/* A parallel walk of folders on this machine. It serves the local tree's scan and the project's. */
#pragma once

#include "ccsync/base/pool.h"
#include "ccsync/tree/tree.h"

/*
 * Does what tree_scan promises, for the local tree whose root is open as `root` (a descriptor fit
 * for the *at calls). `tree` says which links to follow.
 */
void walk_scan(const struct tree *tree, int root, struct pool *pool, const struct scan *scan,
	scan_visitor *visit, void *context);

/*
 * Fills in all of `entry` but its path from `name` in the open `folder`, as tree_stat promises for
 * a path with no past. `link` has PATH_BYTES_MAX bytes, and receives a link's text.
 */
void walk_examine(int folder, const char *name, bool follow, struct entry *entry, char *link);
