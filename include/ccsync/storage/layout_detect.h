/* Learning an account's layout from its cluster. */
#pragma once

#include "ccsync/storage/layout.h"

/* Asks the cluster, and caches the result. `group` is one more name to try, or NULL. */
bool layout_detect(struct layout *layout, const struct storage_context *storage, const char *group,
	struct error *err);
/* The cached layout if it is less than a day old, or else layout_detect. */
bool layout_detect_cached(
	struct layout *layout, const struct storage_context *storage, struct error *err);

/*
 * Adds the absolute paths that may not be removed or moved: the home, group and scratch folders,
 * the links that lead to them, the folders that hold those links, the user's own folder in each
 * group's, and the folder that holds the destination.
 */
bool layout_detect_protected(
	const struct storage_context *storage, struct strlist *folders, struct error *err);
