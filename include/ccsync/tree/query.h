/* Everyday questions and edits, built on the tree interface and so the same for every tree. */
#pragma once

#include "ccsync/tree/tree.h"

/* Adds what a scan finds to `out`, and sorts it. Fails past LISTING_ENTRIES_MAX. */
bool tree_list(struct tree *tree, const struct scan *scan, struct listing *out, struct error *err);

/* True if the text has one of *, ? and [. */
bool tree_is_glob(const char *text);

/*
 * Adds the paths that match a shell pattern to `out`, and sorts it. "**" as a whole name stands for
 * any number of folders. Wildcards skip names that start with a dot.
 */
bool tree_glob(struct tree *tree, const char *pattern, struct listing *out, struct error *err);

struct reading {
	const char *path;
	uint64_t offset, length; /* a range; it may reach past the end */
	/* Results. */
	enum fault fault;
	struct stamp stamp;
	struct buf data; /* the caller frees it */
};

/* Reads ranges of files into memory. */
bool tree_read(struct tree *tree, struct reading *readings, size_t count, struct error *err);

/* Sorts the changes and applies them, with no feed, trash or lease. Fails on the first fault. */
bool tree_change(struct tree *tree, struct changes *changes, struct error *err);

/* Removes the paths and all below them for good, without following any link. */
bool tree_erase(struct tree *tree, const struct strlist *paths, struct error *err);
/* The same for entries that were just examined, in a tree that follows no link. Adds to them. */
bool tree_erase_found(struct tree *tree, struct listing *doomed, struct error *err);
