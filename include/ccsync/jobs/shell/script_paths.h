/* The paths that a shell script names. Nothing here does I/O. */
#pragma once

#include "ccsync/base/strlist.h"

/*
 * A path is absolute, relative to the folder in which the job starts, or starts with ~ or with a
 * variable. Variables that the script sets once are filled in, and the others stay as $NAME.
 */
struct script_paths {
	struct strlist writes;     /* the targets of > and >> */
	struct strlist folders;    /* those that they lie in, unless the script makes them itself */
	struct strlist cd_targets; /* the targets of cd */
	struct strlist expected;   /* those of them that the script does not make itself */
	struct strlist mentions;   /* every other word that could be a path */
	/* What these two are given without being told to follow links. "." is where the job starts.
	 */
	struct strlist searched; /* by find */
	struct strlist archived; /* by tar */
};

/* Adds what these commands name. `start` is a "$NAME" for the folder in which they start. */
void script_paths_scan(struct script_paths *paths, const char *text, const char *start);
void script_paths_free(struct script_paths *paths);

/* The path with $USER filled in. The caller frees it. */
char *script_paths_with_user(const char *path, const char *user);
/* True if a shell would take the path as it stands. */
bool script_paths_is_plain(const char *path);
