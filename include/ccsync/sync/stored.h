/* The first line of each binary file that a sync keeps: what it is, and its format's version. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

enum { STORED_BYTES_MAX = 2000 << 20 };

struct stored_format {
	const char *name;
	unsigned version;
};

void stored_begin(struct buf *b, const struct stored_format *format);

/*
 * Reads the file into `raw`, and points `body` past its first line. `body->next` is NULL if the
 * file is missing or does not start with such a line. A newer version is an error.
 */
bool stored_read(const char *path, const struct stored_format *format, struct buf *raw,
	struct reader *body, struct error *err);

/*
 * Removes what killed runs left of new versions of the files in `folder` whose names match `glob`.
 * The caller holds the lock under which those are written.
 */
void stored_sweep(const char *folder, const char *glob);
