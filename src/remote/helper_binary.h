/* The helper programs as they lie on this machine, one for each processor. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

struct helper_binary {
	char *path;
	const char *system; /* the `uname -sm` of the clusters that it serves, as a shell pattern */
	struct buf content;
	char *name; /* on the cluster */
};

struct helper_binaries {
	struct helper_binary *items; /* the first that suits a cluster serves it */
	size_t count, capacity;
	char *tag; /* changes when a file does; known without reading any */
};

/*
 * Takes $CCSYNC_HELPER, or else ccsync-helper-PROCESSOR and ccsync-helper from beside ccsync and
 * from ../libexec/ccsync. False if there is none. Always sets `tag`.
 */
bool helper_binaries_find(struct helper_binaries *binaries);
/* Sets `system`, `content` and `name` of each. */
bool helper_binaries_load(struct helper_binaries *binaries, struct error *err);
/* The one for what `uname -sm` calls `system`, or NULL. */
const struct helper_binary *helper_binaries_choose(
	const struct helper_binaries *binaries, const char *system);
void helper_binaries_free(struct helper_binaries *binaries);
