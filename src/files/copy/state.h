/* What copies keep in the user's state, so that one that was interrupted can be continued. */
#pragma once

#include "ccsync/files/location.h"
#include "ccsync/transfer/transfer.h"

/*
 * transfer_run for a tree that is no project's: it supplies the journal and the chunk folder.
 * `remote` is the target's. Transfers into one folder may run side by side.
 */
bool copy_transfer(struct transfer *transfer, const struct remote *remote, struct error *err);
/* True if an earlier transfer into that folder may have left a part of a file there. */
bool copy_has_leftovers(const struct remote *remote, const char *root);

/* A folder that is copied: `from` in `source` becomes `to` below `target`. */
struct copy_route {
	const struct tree *source;
	const char *from;
	const struct location *target;
	const char *to;
};

/* The file for the known hashes of this copy. The caller frees it. */
char *copy_hashes_path(const struct copy_route *route);

/* Notes that a copy is making that folder, or has finished it. A note expires after a day. */
void copy_mark_unfinished(const struct copy_route *route, bool unfinished);
bool copy_is_unfinished(const struct copy_route *route);
