/* What the parts of the local tree share. */
#pragma once

#include "ccsync/os/pool.h"
#include "ccsync/tree/tree.h"

struct local {
	struct tree tree;
	struct pool *pool;
	int root;              /* open during a call; -1 if that failed */
	enum fault root_fault; /* why it did */
};

/* A name in an open folder, which was reached through no link that the tree does not follow. */
struct spot {
	int folder;
	const char *name; /* borrows from the path, or from `resolved` */
	char *resolved;
};

/* With `through`, a path that is itself a link which the tree follows gives where it leads. */
enum fault spot_open(const struct local *local, const char *path, bool through, struct spot *spot);
/* Like spot_open, but makes the folders that are missing. */
enum fault spot_make(const struct local *local, const char *path, struct spot *spot);
/* A missing name gives ENTRY_ABSENT. */
enum fault spot_stamp(const struct spot *spot, struct stamp *stamp);
/* Opens a regular file for reading. */
enum fault spot_read(const struct spot *spot, int *fd, struct stamp *stamp);
void spot_close(struct spot *spot);

void local_open_root(struct local *local);
/* spot_open and spot_read. */
enum fault local_open_file(
	const struct local *local, const char *path, int *fd, struct stamp *stamp);
enum fault local_stamp_of(int fd, struct stamp *stamp);
/* Adds a range of the file to the hasher; `*len` becomes the number of bytes that there were. */
enum fault local_hash_range(int fd, uint64_t offset, uint64_t *len, struct hasher *hasher);

void local_describe_one(const struct local *local, struct description *item);
/* Puts one file into the sink, from OP_BEGIN to its end. False only if the sink failed. */
bool local_produce_one(const struct local *local, const struct fetch *fetch, size_t index,
	const struct sink *sink, struct error *err);
bool local_produce(const struct local *local, const struct fetch *fetches, size_t count,
	const struct sink *sink, struct error *err);
bool local_apply(struct local *local, const struct apply *apply, struct error *err);
