/* The versions that a checkout's files have had, by the commits that lead to git's HEAD. */
#pragma once

#include "ccsync/tree/listing.h"

/*
 * For each entry of the sorted `files`, adds to `found` the path and hash of every committed
 * version of it that has the entry's size. Where git cannot tell, it adds nothing.
 */
void history_find_versions(const char *root, const struct listing *files, struct listing *found);
/* Replaces `content` with the committed version that has the entry's hash, if there is one. */
bool history_read_version(const char *root, const struct listing_entry *file, struct buf *content);
