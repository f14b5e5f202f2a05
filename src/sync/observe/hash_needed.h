/* Hashing the files on whose content the plan depends, and no others. */
#pragma once

#include "ccsync/sync/state/record.h"

/* Hashes one side's files of the rows with `run.wants_hash`, and clears that. */
bool hash_wanted(struct record *record, struct tree *tree, enum side side, struct error *err);
/*
 * For a push over SFTP alone, where a hash is a download. Sets `presumed_base` for a few small
 * edited files, whose old content is then read in the round trips that bring the new.
 */
bool hash_put_off(struct record *record, struct tree *local, struct error *err);
/* With `checksum`, the hashes that the record holds count for nothing. */
bool hash_needed(struct record *record, struct tree *const trees[SIDE_COUNT], enum side source,
	bool checksum, struct error *err);
