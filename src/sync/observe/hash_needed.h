/* Hashing the files on whose content the plan depends, and no others. */
#pragma once

#include "ccsync/sync/state/record.h"

bool hash_needed(struct record *record, struct tree *const trees[SIDE_COUNT], enum side source,
	struct error *err);
