/* The temporary files of interrupted runs: resumed if they verify, and otherwise removed. */
#pragma once

#include "ccsync/transfer/transfer.h"

struct resume;

/* Borrows the transfer, which needs a journal, and the sorted CHANGE_FILEs with their fetches. */
struct resume *resume_new(const struct transfer *transfer, struct change *files,
	struct tree_fetch *fetches, size_t count);
/* Sets up each change and fetch that can continue a temporary file, and removes useless ones. */
bool resume_prepare(struct resume *resume, const char *run, struct error *err);
/*
 * Clears `resume` and `partial` in the changes, and frees it; it may be NULL. If they were
 * `applied`, the journal forgets the temporary files that were completed.
 */
void resume_end(struct resume *resume, bool applied);
