/* The hashes that the last run of a copy learnt, so that a file that is unchanged is not read. */
#pragma once

#include "ccsync/tree/tree.h"

struct known_hash {
	struct hash file, content; /* `file` is the hash of its address and stamp */
};

struct known_hash_list {
	struct known_hash *items;
	size_t count, capacity;
};

struct known_hashes {
	char *path;
	struct known_hash_list before, now;
	uint64_t bytes; /* of the files in `now` */
};

/* Takes over `path`. A file that is missing or damaged holds no hashes. */
struct known_hashes known_hashes_load(char *path);
/* True if the file had this very stamp when its hash was added. */
bool known_hashes_find(const struct known_hashes *known, const struct tree *tree, const char *path,
	const struct stamp *stamp, struct hash *hash);
/* Does nothing unless the stamp would show every later edit. */
void known_hashes_add(struct known_hashes *known, const struct tree *tree, const char *path,
	const struct stamp *stamp, struct hash hash);
/* Stores those that were added in place of those that were loaded. */
void known_hashes_save(struct known_hashes *known);
void known_hashes_free(struct known_hashes *known);
