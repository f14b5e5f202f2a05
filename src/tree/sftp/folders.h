/*
 * What a tree knows about the folders above the paths that it works on. SFTP resolves every link in
 * a path, so this is all that keeps work from passing through one. A check is shared by all jobs
 * that need it within a second.
 */
#pragma once

#include "ccsync/base/map.h"
#include "tree/sftp/request.h"

struct sftp_tree;

struct sftp_folders {
	struct sftp_folder **items;
	size_t count, capacity;
	struct map by_path;
	double call_start;
	bool outdated; /* one of them was removed or replaced */
};

/* Starts a call on the tree: what is known from earlier calls is from now on only a guess. */
void sftp_folders_begin(struct sftp_tree *tree);
/* Notes that a folder was seen at `path`, as a guess. */
void sftp_folders_saw(struct sftp_tree *tree, const char *path);

/* Asks about the folders above `path`. The result is ready when any later request is answered. */
void sftp_folders_check(struct sftp_tree *tree, const char *path);
/* FAULT_NONE if all above `path` are folders. Without a check, it is a guess. */
enum fault sftp_folders_fault(const struct sftp_tree *tree, const char *path);
/* True if what is made at `path` is known to inherit this group. */
bool sftp_folders_give_group(const struct sftp_tree *tree, const char *path, uint32_t gid);

/* Notes that a request to make this folder was queued, so that others can follow it at once. */
void sftp_folders_made(struct sftp_tree *tree, const char *path);
/* Makes the missing folders above a checked path. Those from `private` down get mode 0700. */
void sftp_folders_make(struct sftp_tree *tree, const char *path, const char *private);
/* Notes that `path` is being removed or replaced. That takes effect at sftp_folders_update. */
void sftp_folders_changed(struct sftp_tree *tree, const char *path);
/* No job may be between a check and its sftp_folders_fault. */
void sftp_folders_update(struct sftp_tree *tree);

void sftp_folders_free(struct sftp_tree *tree);
