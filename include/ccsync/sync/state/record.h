/* For each path, what both sides held at the last sync, and what each was last seen to hold. */
#pragma once

#include "ccsync/sync/state/record_row.h"

/* What a push moved to the trash. */
struct record_removal {
	int64_t time;
	uint64_t files, bytes;
};

struct record {
	struct record_row *items; /* sorted, but for those added since the last record_sort */
	size_t count, capacity, sorted;
	struct {
		struct record_removal *items; /* of the last day */
		size_t count, capacity;
	} removals;
	struct hash other_push; /* the last push by another checkout that has been allowed for */
	struct hash checksum;   /* as loaded or last saved; zero if it is new */
	struct arena strings;
};

/* A record that is missing, damaged or made for another `address` is empty. NULL fits any. */
bool record_load(struct record *record, const char *path, const char *address, struct error *err);
/* False if the bytes after the file's first line are damaged. */
bool record_parse(struct record *record, struct reader body, const char *address);
/* Writes it if it changed. Only rows that pass record_row_is_stored are written. */
bool record_save(struct record *record, const char *path, const char *address, struct error *err);
void record_free(struct record *record);

/* Among the sorted rows; or NULL. */
struct record_row *record_find(const struct record *record, const char *path);
/*
 * The path's row, which is added if need be and is valid until the next addition. Paths must be
 * given in order between calls to record_sort; `cursor` starts at 0 for each such series.
 */
struct record_row *record_find_or_add(struct record *record, const char *path, size_t *cursor);
void record_sort(struct record *record);
/* Adds and activates the parents of active rows, "" included, and sets their `parent`. */
void record_link(struct record *record);

/* The index of the first row after `folder` that is not inside it. */
size_t record_folder_end(const struct record *record, size_t folder);

typedef bool record_filter(const struct record_row *row);
/* Adds the record_row_entry of each row that is `wanted`. */
void record_list(const struct record *record, enum side side, record_filter *wanted,
	struct listing *listing);
/* RECORD_SEEN, for an entry that is only lent. */
void record_observe(struct record *record, struct record_row *row, enum side side,
	const struct listing_entry *entry);

/* A hash of all that is stored of the row; zero if nothing is. */
struct hash record_row_digest(const struct record_row *row);

bool record_history_equal(struct record_history a, struct record_history b);
