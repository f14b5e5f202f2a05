/* What stat says of a path, as far as that shows whether it has changed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "ccsync/base/buf.h"

enum stamp_type {
	STAMP_ABSENT,
	STAMP_FILE,
	STAMP_FOLDER,
	STAMP_LINK,
	STAMP_SPECIAL, /* a FIFO, socket or device */
	STAMP_UNKNOWN, /* it could not be examined; as an expectation, anything */
	STAMP_TYPE_COUNT,
};

/* A path's identity. While it stays the same, so does the content. */
struct stamp {
	uint64_t size;
	int64_t mtime_ns, ctime_ns;
	uint64_t inode;
	enum stamp_type type;
	uint16_t mode; /* the twelve permission bits */
	bool coarse;   /* from SFTP: whole seconds, and no ctime or inode */
	bool racy;     /* taken so soon after a change that a further edit might not alter it */
};

/* `now_ns` is a reading of the wall clock from before the call to stat. */
struct stamp stamp_from_stat(const struct stat *st, int64_t now_ns);

/*
 * True if `now` is still `then`, by the fields that both have. Folders need only both be folders,
 * and STAMP_UNKNOWN in `then` matches anything. `racy` plays no part.
 */
bool stamp_matches(const struct stamp *then, const struct stamp *now);
/* The same for two files by their size and mtime alone, which a new hard link leaves as they are.
 */
bool stamp_same_content(const struct stamp *then, const struct stamp *now);

void stamp_write(struct buf *b, const struct stamp *stamp);
bool stamp_read(struct reader *r, struct stamp *stamp);
/* True if every field is equal. */
bool stamp_equal(const struct stamp *a, const struct stamp *b);
/* How long the disk's clock may stand still, to judge by this stamp. */
int64_t stamp_tick_ns(const struct stamp *stamp);
