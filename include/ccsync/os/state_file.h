/* The files that ccsync keeps for itself. Each starts with the line "ccsync NAME VERSION". */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

enum { STATE_FILE_BYTES_MAX = 2000 << 20 };

struct state_file_format {
	const char *name;
	unsigned version;
};

/* Appends the first line. */
void state_file_begin(struct buf *b, const struct state_file_format *format);

/*
 * Reads the file into `raw`, and points `body` past its first line. `body->next` is NULL if the
 * file is missing or does not start with such a line. A newer version is an error.
 */
bool state_file_read(const char *path, const struct state_file_format *format, struct buf *raw,
	struct reader *body, struct error *err);
/* What follows the first line if that is exactly this format's, as for an older version. */
struct reader state_file_body(const struct buf *raw, const struct state_file_format *format);
/* Like state_file_read, for a small file: appends what follows the first line to `body`, if
 * anything does. */
bool state_file_load(const struct state_file_format *format, const char *path, struct buf *body,
	struct error *err);
/* The same for a cache, which is made again if it is newer or cannot be read. */
void state_file_load_cache(
	const struct state_file_format *format, const char *path, struct buf *body);
/* Replaces the file with the first line and `body`. Makes the folder if need be. */
bool state_file_save(const struct state_file_format *format, const char *path,
	const struct buf *body, struct error *err);

/* Refuses a file of a version that this program does not know. Returns false. */
bool state_file_newer_error(const char *path, struct error *err);

/* A file in `folder` of the user's state, named by a hash of `key`. The caller frees it. */
char *state_file_user_path(const char *folder, const void *key, size_t len);

/*
 * Removes what killed runs left of new versions of the files in `folder` whose names match `glob`.
 * The caller holds the lock under which those are written.
 */
void state_file_sweep(const char *folder, const char *glob);
