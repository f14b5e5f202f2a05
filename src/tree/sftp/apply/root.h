/* The root of a tree to which changes are applied. */
#pragma once

#include "tree/sftp/tree.h"

struct sftp_root {
	struct sftp_tree *tree;
	uint32_t mode; /* to make it with */
	struct sftp_job job;
	struct sftp_answer found; /* the answer to a STAT */
	bool make_requested;
};

/* Asks for it and the folders above it to be made, all in one round trip. */
void sftp_root_make(struct sftp_root *root);
/* If that failed, finds out why. It waits. */
enum fault sftp_root_fault(struct sftp_root *root);
/* The group that all new paths must have, if it is setgid. Valid after any answer. */
bool sftp_root_group(const struct sftp_root *root, uint32_t *gid);
