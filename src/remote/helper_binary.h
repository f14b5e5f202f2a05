/* The helper program as it lies on this machine. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

struct helper_binary {
	char *path;
	char *tag; /* changes when the file does; known without reading it */
	struct buf content;
	char *name; /* on the cluster */
};

/* Looks at $CCSYNC_HELPER, beside ccsync and in ../libexec/ccsync. Always sets `tag`. */
bool helper_binary_find(struct helper_binary *binary);
/* Sets `content` and `name`. */
bool helper_binary_load(struct helper_binary *binary, struct error *err);
/* False if it surely cannot run on what `uname -sm` calls `system`. */
bool helper_binary_suits(const struct helper_binary *binary, const char *system);
void helper_binary_free(struct helper_binary *binary);
