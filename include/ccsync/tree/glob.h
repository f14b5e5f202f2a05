/*
 * The patterns of every command, on any tree: the wildcards *, ? and [...], braces, and "**" as a
 * whole name for any number of folders. A backslash quotes, and a last slash asks for folders.
 * Wildcards skip names that start with a dot, and "**" enters no link. In a folder that holds a
 * name exactly as the pattern has it, that name stands for itself.
 */
#pragma once

#include "ccsync/tree/tree.h"

/* The length of the text's start that holds nothing of the above. */
size_t tree_glob_plain_len(const char *text);
/* True if that is not all of it. */
bool tree_is_glob(const char *text);
/* True if it has a *, ? or [ that is not quoted. */
bool tree_glob_has_wildcard(const char *text);
/* The text less each backslash that quotes a character. The caller frees it. */
char *tree_glob_unescape(const char *text);
/* Makes the tree follow each folder on the way to `path`, should it be a link. */
void tree_glob_follow_parents(struct tree *tree, const char *path);

/*
 * Adds the paths that match to `out`, and sorts it. A pattern with no wildcard gives each path that
 * it spells, as STAMP_ABSENT if it is not there.
 */
bool tree_glob(struct tree *tree, const char *pattern, struct listing *out, struct error *err);
/* The same, but "**" passes over what the filter excludes. The matches may still hold such paths.
 */
bool tree_glob_filtered(struct tree *tree, const char *pattern, const struct filter *filter,
	struct listing *out, struct error *err);
