/* Paths as bytes. A path inside a tree is relative, with single slashes; "" is the root. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "ccsync/base/strlist.h"

enum { PATH_BYTES_MAX = 4096, PATH_DEPTH_MAX = 256 };

/* The caller frees each `char *` result. Either part may be empty. */
char *path_join(const char *folder, const char *name);
/* Like path_join, but an absolute `path` stands alone. */
char *path_from(const char *folder, const char *path);
/* "a" for "a/b", "" for "a", "/" for "/a". */
char *path_parent(const char *path);
/* Removes ".", doubled and trailing slashes, and each ".." with the name before it. */
char *path_tidy(const char *path);
/* path_from, and then path_tidy. */
char *path_from_tidy(const char *folder, const char *path);

const char *path_name(const char *path);
/* The length of path_parent's result. */
size_t path_parent_len(const char *path);
/* Cuts the last name off, in place. False, with nothing cut, for "" and "/". */
bool path_to_parent(char *path);
/* The rest of `path` below `folder`, "" if they are equal, or NULL if it lies elsewhere. */
const char *path_below(const char *path, const char *folder);
/* True if `path` is one of `folders` or lies below one. */
bool path_below_any(const char *path, const struct strlist *folders);
/* Sorts a folder just before all that it holds. */
int path_compare(const char *a, const char *b);
/* True for a tree path within the limits that has no empty, "." or ".." name. "" is safe. */
bool path_is_safe(const char *path);
/* True if a name in the path is .git or .ccsync, in any case. */
bool path_is_private(const char *path);
