/* Reading files of the local tree. */
#pragma once

#include "ccsync/os/pool.h"
#include "tree/local/at_path.h"

/* Adds a range of the file to the hasher; `*len` becomes the number of bytes that there were. */
enum fault local_read_hash_range(int fd, uint64_t offset, uint64_t *len, struct hasher *hasher);
/* One item of tree_describe. */
void local_read_describe(const struct at_path_root *root, struct tree_description *item);
/* tree_produce. */
bool local_read_produce(const struct at_path_root *root, struct pool *pool,
	const struct tree_fetch *fetches, size_t count, const struct tree_sink *sink,
	struct error *err);
