/* Typed paths as the patterns of tree/glob.h. */
#pragma once

#include "ccsync/files/location.h"

/*
 * Adds what tree_glob finds, with whole paths; a plain path gives its own entry, even if absent.
 * `matched` is for the links that a wildcard finds; those typed before one are always followed.
 */
bool wildcards_match(const struct location *pattern, enum location_links matched,
	struct listing *found, struct error *err);

/* The same for a glob alone, as tree_glob_filtered from the folder of its first wildcard. */
bool wildcards_match_filtered(const struct location *pattern, enum location_links matched,
	const struct filter *filter, struct listing *found, struct error *err);

/* Adds the paths of those entries, or else the path as typed. A plain path costs no round trip. */
bool wildcards_expand(const struct location *pattern, enum location_links matched,
	struct strlist *paths, struct error *err);
