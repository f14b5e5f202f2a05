/* Small files of state, in the project or in the user's own folder for that. */
#pragma once

#include "ccsync/sync/stored.h"

/*
 * Sets `body` to what follows the header. It stays empty if the file is missing or damaged, since
 * all such state can be made again. A newer version is an error.
 */
bool memo_read(
	const struct stored_format *format, const char *path, struct buf *body, struct error *err);
/* The same for a cache, which is made again if it is newer or cannot be read. */
void memo_recall(const struct stored_format *format, const char *path, struct buf *body);
/* Makes the folder if need be. */
bool memo_write(const struct stored_format *format, const char *path, const struct buf *body,
	struct error *err);

/* A file in `folder` of the user's state, named by a hash of `key`. The caller frees it. */
char *memo_user_path(const char *folder, const void *key, size_t len);
/* True if less than a day lies between `seconds` and now, even should the clock have jumped. */
bool memo_is_fresh(int64_t seconds);
