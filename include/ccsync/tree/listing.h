/* What a tree holds at a path, and sorted lists of that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "ccsync/base/alloc.h"
#include "ccsync/base/fault.h"
#include "ccsync/base/hash.h"

enum { LISTING_ENTRIES_MAX = 5000000 };

enum entry_type {
	ENTRY_ABSENT,
	ENTRY_FILE,
	ENTRY_FOLDER,
	ENTRY_LINK,
	ENTRY_SPECIAL, /* a FIFO, socket or device */
	ENTRY_UNKNOWN, /* it could not be examined; as an expectation, anything */
	ENTRY_TYPE_COUNT,
};

/* A path's identity. While it stays the same, so does the content. */
struct stamp {
	uint64_t size;
	int64_t mtime_ns, ctime_ns;
	uint64_t inode;
	enum entry_type type;
	uint16_t mode; /* the twelve permission bits */
	bool coarse;   /* from SFTP: whole seconds, and no ctime or inode */
	bool racy;     /* taken so soon after a change that a further edit might not alter it */
};

struct entry {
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

/* `now_ns` is a reading of the wall clock from before the call to stat. */
struct stamp stamp_from_stat(const struct stat *st, int64_t now_ns);

/*
 * True if `now` is still `then`, by the fields that both have. Folders need only both be folders,
 * and ENTRY_UNKNOWN in `then` matches anything. `racy` plays no part.
 */
bool stamp_matches(const struct stamp *then, const struct stamp *now);

void stamp_write(struct buf *b, const struct stamp *stamp);
bool stamp_read(struct reader *r, struct stamp *stamp);
/* True if every field is equal. */
bool stamp_equal(const struct stamp *a, const struct stamp *b);
/* How long the disk's clock may stand still, to judge by this stamp. */
int64_t stamp_tick_ns(const struct stamp *stamp);

/* Owns the strings of its entries. */
struct listing {
	struct entry *items;
	size_t count, capacity;
	struct arena strings;
	bool remembered; /* it is what tree_remember was last told, as far as the caller knows */
};

/* Adds a copy of the entry and its strings. The result is valid until the next addition. */
struct entry *listing_add(struct listing *listing, const struct entry *entry);
/* Adds a path of type ENTRY_ABSENT, to be filled in by tree_stat. */
struct entry *listing_add_path(struct listing *listing, const char *path);
/* Makes `entry`, which is the listing's, say all that `from` says, but for the path. */
void listing_set(struct listing *listing, struct entry *entry, const struct entry *from);
/* Sorts by path_compare, and keeps one entry for each path. */
void listing_sort(struct listing *listing);
/* In a sorted listing; NULL if the path is not there. */
struct entry *listing_find(const struct listing *listing, const char *path);
void listing_free(struct listing *listing);
