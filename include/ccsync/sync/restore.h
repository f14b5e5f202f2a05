/* Listing the trashes, and bringing versions back from them into the local project. */
#pragma once

#include "ccsync/sync/sync.h"
#include "ccsync/sync/trash.h"

struct restore_request {
	const struct strlist *paths; /* none: everything */
	const char *id;              /* if set, only the versions with this trash_item_id count */
	bool list;                   /* visit every version that counts, and change nothing */
	struct meter meter;
	/* `others` is how many more versions of its path are kept. */
	void (*visit)(void *context, const struct trash_item *version, size_t others);
	void *context;
};

/*
 * Copies the newest version of each path, or of all below it, into the project, and visits each one
 * that is now in place; what that replaces goes to the local trash. `pair->remote` may be NULL, to
 * use the local trash alone.
 */
bool restore_run(
	const struct sync_pair *pair, const struct restore_request *request, struct error *err);
