/* When a site's purge reaches a file: by its rule, or by its list. Times are in seconds. */
#pragma once

#include "ccsync/storage/layout.h"

enum { PURGE_WARNING_DAYS = 14 };

/* "TACC purges files that are not read for 10 days", or the like. The caller frees it. */
char *purge_rule_text(const struct site *site);
/* The latest of the times that the site's rule goes by; with no rule, of atime and mtime. */
int64_t purge_last_use(const struct site *site, const struct listing_entry *entry);
/* True if the period has run out, or will within PURGE_WARNING_DAYS. */
bool purge_is_near(const struct site *site, int64_t last_use, int64_t now);
/* The first moment from `now` on at which the site may delete the file. */
int64_t purge_deadline(const struct site *site, int64_t last_use, int64_t now);

/* The files that a site is about to purge, as sorted hashes of their paths. */
struct purge_list {
	uint64_t *items;
	size_t count, capacity;
};

/* Adds the files that a purge list names, by their paths below the folder called `folder`. */
void purge_list_parse(struct purge_list *listed, char *text, const char *folder);
bool purge_list_has(const struct purge_list *listed, const char *path);
/* Reads the site's lists for one scratch folder. Sets `*found` if there was one. */
bool purge_list_read(struct purge_list *listed, bool *found, struct remote *remote,
	const struct layout *layout, const struct layout_root *scratch, struct error *err);
