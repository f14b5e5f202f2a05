/* Listing the trashes, and bringing versions back from them into the local project. */
#pragma once

#include "ccsync/sync/sync.h"
#include "ccsync/sync/trash.h"

typedef void restore_visitor(void *context, const struct trash_item *version);

/*
 * With no paths, visits every version in both trashes. Otherwise copies the newest version of each
 * path, or of all below it, into the project, and visits each one that is now in place; what that
 * replaces goes to the local trash. `pair->remote` may be NULL, to use the local trash alone.
 */
bool restore_run(const struct sync_pair *pair, const struct strlist *paths, struct meter meter,
	restore_visitor *visit, void *context, struct error *err);
