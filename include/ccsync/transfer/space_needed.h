/* How much room some changes will take on their target, for the check before a transfer. */
#pragma once

#include "ccsync/transfer/journal.h"

struct space_needed {
	uint64_t written; /* bytes of content */
	uint64_t bytes;   /* those, less the bytes that they replace for good */
	uint64_t files;   /* new paths of any type */
};

/*
 * Leaves out the files that `journal` (or NULL) knows: what an interrupted run sent of them takes
 * up room already, and how much is not known.
 */
struct space_needed space_needed_of(const struct changes *changes, const struct journal *journal);
/* The same, one change at a time. */
void space_needed_add(
	struct space_needed *sum, const struct change *change, const struct journal *journal);

static inline bool space_needed_is_none(struct space_needed needed)
{
	return needed.written == 0 && needed.files == 0;
}
