/* Hashing the files on whose content the plan depends, and no others. */
#pragma once

#include "ccsync/sync/state/record.h"

/* With `checksum`, the hashes that the record holds count for nothing. */
bool hash_needed(struct record *record, struct tree *const trees[SIDE_COUNT], enum side source,
	bool checksum, struct error *err);
