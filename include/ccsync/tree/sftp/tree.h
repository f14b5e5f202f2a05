/* The SFTP tree from within: what its operations share. */
#pragma once

#include "ccsync/tree/sftp/folders.h"
#include "ccsync/tree/tree.h"

struct sftp_stats;

struct sftp_tree {
	struct tree tree;
	struct sftp *sftp;
	struct sftp_folders folders;
	struct sftp_stats *stats; /* listings that were sent and not yet waited for, oldest first */
};

static inline struct sftp_tree *sftp_tree_of(struct tree *tree)
{
	return (struct sftp_tree *)tree;
}

/* The server's name for a path in the tree, or for an absolute one. The caller frees it. */
char *sftp_tree_path(const struct sftp_tree *tree, const char *path);
/* sftp_ask_path, for a path in the tree. */
void sftp_tree_ask(const struct sftp_tree *tree, struct sftp_job *job, struct sftp_answer *answer,
	enum sftp_verb verb, const char *path);

/* What is at a path, and behind it if it is a link that the tree follows. */
struct sftp_look {
	struct sftp_answer own, behind;
};

void sftp_look_ask(const struct sftp_tree *tree, struct sftp_job *job, struct sftp_look *look,
	const char *path);
/* The answer that counts. */
const struct sftp_answer *sftp_look_result(const struct sftp_look *look);

/* Fills in all but the path and a link's text. `asked_ns` is our time from before the request. */
void sftp_entry_fill(const struct sftp_tree *tree, struct entry *entry,
	const struct sftp_answer *answer, int64_t asked_ns);
/* Takes in the answer to READLINK. The entry borrows the text. */
void sftp_entry_link(struct entry *entry, struct sftp_answer *answer);

/* The operations of struct tree_ops. */
bool sftp_stat_send(struct tree *base, struct listing *listing, struct error *err);
bool sftp_stat_wait(struct tree *base, struct listing *listing, struct error *err);
bool sftp_scan(struct tree *base, const struct scan *scan, scan_visitor *visit, void *context,
	struct error *err);
bool sftp_describe(struct tree *base, struct description *items, size_t count, struct error *err);
bool sftp_produce(struct tree *base, const struct fetch *fetches, size_t count,
	const struct sink *sink, struct error *err);
bool sftp_apply(struct tree *base, const struct apply *apply, struct error *err);

/* Drops the listings that were never waited for. */
void sftp_stats_free(struct sftp_tree *tree);
