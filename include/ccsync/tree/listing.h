/* What a tree holds at a path, and sorted lists of that. */
#pragma once

#include "ccsync/base/alloc.h"
#include "ccsync/base/fault.h"
#include "ccsync/base/hash.h"
#include "ccsync/tree/stamp.h"

enum { LISTING_ENTRIES_MAX = 5000000 };

struct listing_entry {
	const char *path;
	const char *link; /* a link's text */
	struct stamp stamp;
	struct hash hash; /* of a file's content or a link's text, if `hashed` */
	int64_t atime;    /* in seconds */
	uint32_t uid, gid;
	enum fault fault; /* why it is unknown, or why a folder could not be read in full */
	bool hashed;
	bool followed; /* the path is a link, and the stamp is that of what it leads to */
};

/* True if `past` has a file's hash, and its stamp proves that the file with stamp `now` has it too.
 */
bool listing_hash_is_current(const struct listing_entry *past, const struct stamp *now);

/* Owns the strings of its entries. */
struct listing {
	struct listing_entry *items;
	size_t count, capacity;
	struct arena strings;
	bool remembered; /* it is what tree_remember was last told, as far as the caller knows */
};

/* Adds a copy of the entry and its strings. The result is valid until the next addition. */
struct listing_entry *listing_add(struct listing *listing, const struct listing_entry *entry);
/* Adds a path of type STAMP_ABSENT, to be filled in by tree_stat. */
struct listing_entry *listing_add_path(struct listing *listing, const char *path);
/* Makes `entry`, which is the listing's, say all that `from` says, but for the path. */
void listing_set(
	struct listing *listing, struct listing_entry *entry, const struct listing_entry *from);
/* Sorts by path_compare, and keeps one entry for each path. */
void listing_sort(struct listing *listing);
/* In a sorted listing; NULL if the path is not there. */
struct listing_entry *listing_find(const struct listing *listing, const char *path);
void listing_free(struct listing *listing);
