/* The state of an SFTP tree, and requests about its paths. */
#pragma once

#include "ccsync/tree/tree.h"
#include "tree/sftp/folders.h"

struct sftp_stat_pending;

struct sftp_tree {
	struct tree tree;
	struct sftp *sftp;
	struct sftp_folders folders;
	struct sftp_stat_pending
		*stats; /* listings that were sent and not yet waited for, oldest first */
};

static inline struct sftp_tree *sftp_tree_of(struct tree *tree)
{
	return (struct sftp_tree *)tree;
}

/* The server's name for a path in the tree, or for an absolute one. The caller frees it. */
char *sftp_tree_path(const struct sftp_tree *tree, const char *path);
/* sftp_request_path, for a path in the tree. */
void sftp_tree_request(const struct sftp_tree *tree, struct sftp_job *job,
	struct sftp_answer *answer, enum sftp_verb verb, const char *path);

/* What is at a path, and behind it if it is a link that the tree follows. */
struct sftp_tree_stat {
	struct sftp_answer own, behind;
};

void sftp_tree_stat_request(const struct sftp_tree *tree, struct sftp_job *job,
	struct sftp_tree_stat *answers, const char *path);
/* The answer that counts. */
const struct sftp_answer *sftp_tree_stat_result(const struct sftp_tree_stat *answers);
