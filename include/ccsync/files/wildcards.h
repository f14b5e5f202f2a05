/* Typed paths as shell patterns, in which a backslash quotes and "**" is the same as "*". */
#pragma once

#include "ccsync/files/location.h"

/* Adds the paths that match, through any link; or else the path, with its backslashes resolved. */
bool wildcards_glob(const struct location *pattern, struct strlist *paths, struct error *err);

/*
 * Adds the entry at the path as typed, or if there is none, those that match it. Paths are whole.
 * `matched` is for the links that a wildcard finds; those typed before one are always followed.
 */
bool wildcards_match(const struct location *pattern, enum location_links matched,
	struct listing *found, struct error *err);

/* Adds the paths that wildcards_match finds with LOCATION_LINKS_KEPT, or else the path as typed. */
bool wildcards_expand(const struct location *pattern, struct strlist *paths, struct error *err);
