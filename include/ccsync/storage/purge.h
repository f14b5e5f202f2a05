/* When a site's purge reaches a file: by its rule, or by its list. Times are in seconds. */
#pragma once

#include "ccsync/storage/layout.h"

enum { PURGE_WARNING_DAYS = 14 };

/* The latest of the times that the site's rule goes by; with no rule, of atime and mtime. */
int64_t purge_last_use(const struct site *site, const struct entry *entry);
/* True if the period has run out, or will within PURGE_WARNING_DAYS. */
bool purge_threatens(const struct site *site, int64_t last_use, int64_t now);
/* The first moment from `now` on at which the site may delete the file. */
int64_t purge_deadline(const struct site *site, int64_t last_use, int64_t now);

/* A set of files, by hashes of whatever identifies them. */
struct key_set {
	uint64_t *items;
	size_t count, capacity;
};

/* Adds the files that a purge list names, by their paths below the folder called `folder`. */
void purge_list_parse(struct key_set *listed, char *text, const char *folder);
bool purge_list_has(const struct key_set *listed, const char *path);
/* Reads the site's lists for one scratch folder. Sets `*found` if there was one. */
bool purge_list_read(struct key_set *listed, bool *found, struct remote *remote,
	const struct layout *survey, const struct area_root *scratch, struct error *err);
