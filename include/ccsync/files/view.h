/* Folders and files as a file manager shows them: through any link. */
#pragma once

#include "ccsync/files/location.h"

/* As list_entries, but a link has the stamp of what it leads to, if anything. */
bool view_list(const struct location *folder, struct listing *entries, struct error *err);

/* Replaces `data` with up to `length` bytes from `offset`, and sets `*size` to the file's. */
bool view_read(const struct location *file, uint64_t offset, uint64_t length, struct buf *data,
	uint64_t *size, struct error *err);
