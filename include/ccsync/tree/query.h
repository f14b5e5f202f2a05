/* Everyday questions and edits, built on the tree interface and so the same for every tree. */
#pragma once

#include "ccsync/tree/tree.h"

/* Adds what a scan finds to `out`, and sorts it. Fails past LISTING_ENTRIES_MAX. */
bool tree_list(
	struct tree *tree, const struct tree_scan *scan, struct listing *out, struct error *err);

/* A file to hash, and where the answer goes. */
struct tree_hash_request {
	const char *path;
	uint64_t length; /* hash only this many bytes from the start. 0: all */
	struct hash *hash;
	bool *hashed;      /* false if it could not be read. If NULL, that fails the call instead */
	enum fault *fault; /* if set, is told why */
	const struct stamp
		*stamp; /* if set, `hashed` is also false unless the file has this size */
};

struct tree_hash_requests {
	struct tree_hash_request *items;
	size_t count, capacity;
};

/* Hashes the files in one call. The caller frees the list. */
bool tree_hash_files(
	struct tree *tree, const struct tree_hash_requests *requests, struct error *err);
/* Hashes one whole file. Fails if it cannot be read. */
bool tree_hash_file(struct tree *tree, const char *path, struct hash *hash, struct error *err);

struct tree_reading {
	const char *path;
	uint64_t offset, length; /* a range; it may reach past the end */
	/* Results. */
	enum fault fault;
	struct stamp stamp;
	struct buf data; /* the caller frees it */
};

/* Reads ranges of files into memory. */
bool tree_read(struct tree *tree, struct tree_reading *readings, size_t count, struct error *err);

/* Sorts the changes and applies them, with no feed, trash or lease. Fails on the first fault. */
bool tree_change(struct tree *tree, struct changes *changes, struct error *err);

/* Removes the paths and all below them for good, without following any link. */
bool tree_erase(struct tree *tree, const struct strlist *paths, struct error *err);
/* The same for entries that were just examined, in a tree that follows no link. Adds to them. */
bool tree_erase_found(struct tree *tree, struct listing *entries, struct error *err);
