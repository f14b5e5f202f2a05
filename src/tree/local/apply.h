/* tree_apply for the local tree. */
#pragma once

#include "ccsync/os/pool.h"
#include "tree/local/at_path.h"

/* Opens `root` anew if it has to make it. */
bool local_apply(struct at_path_root *root, struct pool *pool, const struct tree_apply *apply,
	struct error *err);
