/* Names that a disk takes for one, since it ignores case or how an accent is composed. */
#pragma once

#include "ccsync/sync/state/record.h"
#include "ccsync/sync/sync.h"

/*
 * Two new folders would be merged without a sign, so this takes the second out of the round, to
 * wait until the first is there. True if there was one.
 */
bool name_collisions_postpone(struct record *record, enum side source);

/*
 * Finds the active rows that reach another name's file on the target. While the source has both
 * names, such a row is reported as a conflict and taken out of the round, whatever the options.
 * Otherwise it is the other's new spelling, and takes over its history.
 */
bool name_collisions_resolve(struct record *record, struct tree *const trees[SIDE_COUNT],
	enum side source, struct sync_report *report, struct error *err);
