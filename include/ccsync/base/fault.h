/* Why one path failed. Unlike errno, the values are the same on both ends of a link. */
#pragma once

#include <stdbool.h>

#include "ccsync/base/error.h"

enum fault {
	FAULT_NONE,
	FAULT_MISSING,
	FAULT_DENIED,
	FAULT_EXISTS,
	FAULT_NOT_EMPTY,
	FAULT_NOT_FOLDER, /* a parent is a file, or a link that may not be followed */
	FAULT_NOT_FILE,
	FAULT_NO_SPACE,
	FAULT_NO_INODES,
	FAULT_QUOTA,
	FAULT_READ_ONLY,
	FAULT_TOO_LONG,
	FAULT_LOOP,
	FAULT_OTHER_DISK,
	FAULT_IO,
	FAULT_UNSUPPORTED,
	FAULT_STALE,    /* the target is no longer what was expected; it was left alone */
	FAULT_MISMATCH, /* what was written does not have the promised hash */
	FAULT_UNSTABLE, /* the source was rewritten while it was read */
	FAULT_SKIPPED,  /* not tried, because an earlier fault stopped the work */
	FAULT_COUNT,
};

enum fault fault_from_errno(int number);
const char *fault_text(enum fault fault);
const char *fault_hint(enum fault fault);

/* True for a full disk or quota, after which further writes are pointless. */
bool fault_is_full(enum fault fault);

/* Sets "cannot VERB PATH: cause" with the fault's next step. Both return false. */
bool fault_error(struct error *err, enum fault fault, const char *verb, const char *path);
bool errno_error(struct error *err, const char *verb, const char *path);
