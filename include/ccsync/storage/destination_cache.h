/* What a destination turned out to be, kept in the project so that a push need not ask. */
#pragma once

#include "ccsync/storage/layout.h"

struct destination_cache {
	char *resolved; /* NULL if nothing is known; "" if the destination was refused */
	char *site;
	enum layout_area area;
	int64_t taken; /* when, in seconds */
};

/* Leaves it empty if there is none, or if it is that of another account or path. */
void destination_cache_load(
	struct destination_cache *cache, const char *root, const struct destination *destination);
void destination_cache_save(const struct layout *layout, const char *resolved, const char *root,
	const struct destination *destination);
void destination_cache_free(struct destination_cache *cache);
