/*
 * Keeping each side's trash within bounds. `tree` is the project or the pair's destination. A tally
 * on the laptop says when a trash needs tidying, so that an ordinary run does not look at it.
 */
#pragma once

#include "ccsync/sync/sync.h"
#include "ccsync/transfer/space_needed.h"

/*
 * transfer_run, keeping all that it replaces or removes. When the target is full, previous versions
 * are erased there and the transfer goes on.
 */
bool tidy_transfer(const struct sync_pair *pair, struct transfer *transfer, struct error *err);
/* `options->admit`. If previous versions alone stand in the way, erases them and agrees. */
bool tidy_admit(const struct sync_pair *pair, struct tree *tree, const struct sync_options *options,
	struct space_needed needed, struct error *err);
/* Erases the previous versions that matter least. False if none is left that may go. */
bool tidy_make_room(const struct sync_pair *pair, struct tree *tree);

/* Erases what has expired or is over the limit, if the tally says so. A failure is a warning. */
void tidy_if_due(const struct sync_pair *pair, struct tree *tree);
/* Erases all of this user's versions. */
bool tidy_empty(struct tree *tree, struct error *err);
