/* Shell patterns, on any tree. */
#pragma once

#include "ccsync/tree/tree.h"

/* True if the text has one of *, ? and [. */
bool tree_is_glob(const char *text);
/* The text less each backslash that quotes a character. The caller frees it. */
char *tree_glob_unescape(const char *text);

struct tree_glob_options {
	bool flat_stars;   /* "**" is only "*", as it is to scp and to a plain shell */
	bool folders_only; /* nothing else matches */
};

/*
 * Adds the paths that match a shell pattern to `out`, and sorts it. "**" as a whole name stands for
 * any number of folders. Wildcards skip names that start with a dot.
 */
bool tree_glob(struct tree *tree, const char *pattern, struct listing *out, struct error *err);
bool tree_glob_with(struct tree *tree, const char *pattern, struct tree_glob_options options,
	struct listing *out, struct error *err);
