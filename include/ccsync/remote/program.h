/* The helper program as it lies on this machine. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

struct program {
	char *path;
	char *tag; /* changes when the file does; known without reading it */
	struct buf content;
	char *name; /* on the cluster */
};

/* At $CCSYNC_HELPER, beside ccsync, or in ../libexec/ccsync. False if there is none; `tag` is set.
 */
bool program_find(struct program *program);
/* Sets `content` and `name`. */
bool program_load(struct program *program, struct error *err);
/* False if it surely cannot run on what `uname -sm` calls `system`. */
bool program_suits(const struct program *program, const char *system);
void program_free(struct program *program);
