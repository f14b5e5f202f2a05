/* Putting old versions into the local tree's trash. Thread-safe. */
#pragma once

#include "tree/local/at_path.h"

/* Moves `path`, which is open as `at` and has `stamp`, into the folder `batch`. */
enum fault local_trash_move(const struct at_path_root *root, const char *batch, const char *path,
	const struct at_path *at, const struct stamp *stamp);
/* Gives it a second name there, so that its path is never empty. The caller closes `copy`. */
enum fault local_trash_copy(const struct at_path_root *root, const char *batch, const char *path,
	const struct at_path *at, const struct stamp *stamp, struct at_path *copy);
