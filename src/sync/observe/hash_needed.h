/* Hashing the files on whose content the plan depends, and no others. */
#pragma once

#include "ccsync/sync/state/record.h"

/* Hashes one side's files of the rows with `run.wants_hash`, and clears that. */
bool hash_wanted(struct record *record, struct tree *tree, enum side side, struct error *err);
/* With `checksum`, the hashes that the record holds count for nothing. */
bool hash_needed(struct record *record, struct tree *const trees[SIDE_COUNT], enum side source,
	bool checksum, struct error *err);
