/* What failed, why, and what to try next. Filled in where it is known, and printed once. */
#pragma once

#include <stdbool.h>

#include "ccsync/base/alloc.h"
#include "ccsync/base/side.h"

enum { ERROR_TEXT_MAX = 2048, ERROR_HINT_MAX = 512 };

enum error_kind {
	ERROR_FAILED,       /* exit 1 */
	ERROR_USAGE,        /* exit 2: wrong usage or configuration */
	ERROR_CONFLICT,     /* exit 3: something was left alone to protect it */
	ERROR_CONNECT,      /* exit 4: could not connect or log in */
	ERROR_DISCONNECTED, /* exit 4: a stream that was open broke; reconnecting may cure it */
	ERROR_JOB,          /* exit 5 */
};

/* Why one path failed. Unlike errno, the values are the same on both ends of a link. */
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
	FAULT_STALE,        /* the target is no longer what was expected; it was left alone */
	FAULT_MISMATCH,     /* what was written does not have the promised hash */
	FAULT_UNSTABLE,     /* the source was rewritten while it was read */
	FAULT_SKIPPED,      /* not tried, because an earlier fault stopped the work */
	FAULT_STALE_HANDLE, /* ESTALE: on NFS, another machine replaced or removed the open file */
	FAULT_WILL_NOT_FIT, /* refused beforehand, by the figures of the disk or the quota */
	FAULT_COUNT,
};

/* The texts are raw: whoever prints them escapes them. */
struct error {
	enum error_kind kind;
	enum fault fault; /* if a path's fault is behind it */
	enum side side;   /* the machine on which that path lies */
	bool has_lines;   /* `message` quotes a program, whose line breaks are to be kept */
	char message[ERROR_TEXT_MAX]; /* what, where, why */
	char hint[ERROR_HINT_MAX];    /* the next step; may be empty */
};

/* These two return false, so that failing takes one statement. `hint` may be NULL. */
PRINTF_LIKE(4, 5)
bool error_set(struct error *err, enum error_kind kind, const char *hint, const char *format, ...);
PRINTF_LIKE(2, 3) bool error_hint(struct error *err, const char *format, ...);

/* True if showing one after the other would only repeat it. */
bool error_repeats(const struct error *a, const struct error *b);
