/* Paths in the local tree, as arguments for openat and its kin. */
#pragma once

#include "ccsync/tree/tree.h"

struct at_path_root {
	const struct tree *tree;
	int fd;           /* -1 if it could not be opened */
	enum fault fault; /* why */
};

/* A name in an open folder, which was reached through no link that the tree does not follow. */
struct at_path {
	int folder;
	const char *name; /* borrows from the path, or from `resolved` */
	char *resolved;
};

/* The caller closes `fd`. */
struct at_path_root at_path_open_root(const struct tree *tree);

/* With `through`, a path that is itself a link which the tree follows gives where it leads. */
enum fault at_path_open(
	const struct at_path_root *root, const char *path, bool through, struct at_path *at);
/* Like at_path_open, but makes the folders that are missing, with `mode`. */
enum fault at_path_make(
	const struct at_path_root *root, const char *path, mode_t mode, struct at_path *at);
/* Never from the cache of a network disk. A missing name gives STAMP_ABSENT. */
enum fault at_path_stamp(const struct at_path *at, struct stamp *stamp);
/* Opens a regular file for reading. */
enum fault at_path_read(const struct at_path *at, int *fd, struct stamp *stamp);
void at_path_close(struct at_path *at);

/* at_path_open and at_path_read. */
enum fault at_path_open_file(
	const struct at_path_root *root, const char *path, int *fd, struct stamp *stamp);
enum fault at_path_stamp_fd(int fd, struct stamp *stamp);
