/* Putting old versions into the local tree's trash. Thread-safe. */
#pragma once

#include "tree/local/at_path.h"

/* Moves `path`, which is open as `at` and has `stamp`, into the folder `batch`. */
enum fault local_trash_move(const struct at_path_root *root, const char *batch, const char *path,
	const struct at_path *at, const struct stamp *stamp);
/*
 * Gives what `change` replaces a second name below TREE_PREVIOUS. `copy` stays closed if that
 * cannot be done, which is a fault only if the disk is full. The caller closes `copy`.
 */
enum fault local_trash_keep_previous(const struct at_path_root *root, const char *previous,
	const struct change *change, const struct at_path *at, struct at_path *copy);
/* Gives it a second name there, so that its path is never empty. The caller closes `copy`. */
enum fault local_trash_copy(const struct at_path_root *root, const char *batch, const char *path,
	const struct at_path *at, const struct stamp *stamp, struct at_path *copy);
