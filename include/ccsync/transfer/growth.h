/* How much room some changes will take on their target, for the check before a transfer. */
#pragma once

#include "ccsync/transfer/journal.h"

struct growth {
	uint64_t written; /* bytes of content */
	uint64_t bytes;   /* those, less the bytes that they replace for good */
	uint64_t files;   /* new paths of any type */
};

/*
 * Leaves out the files that `journal` (or NULL) knows: what an interrupted run sent of them takes
 * up room already, and how much is not known.
 */
struct growth growth_of(const struct changes *changes, const struct journal *journal);
/* The same, one change at a time. */
void growth_add(struct growth *sum, const struct change *change, const struct journal *journal);

static inline bool growth_is_none(struct growth growth)
{
	return growth.written == 0 && growth.files == 0;
}
