/* tree_stat over SFTP, and entries made from the answers to it. */
#pragma once

#include "tree/sftp/tree.h"

bool sftp_stat_send(struct tree *base, struct listing *listing, struct error *err);
bool sftp_stat_wait(struct tree *base, struct listing *listing, struct error *err);
/* Drops the listings that were never waited for. */
void sftp_stat_free_pending(struct sftp_tree *tree);

/* Fills in all but the path and a link's text. `asked_ns` is our time from before the request. */
void sftp_stat_fill_entry(const struct sftp_tree *tree, struct listing_entry *entry,
	const struct sftp_answer *answer, int64_t asked_ns);
/* Takes in the answer to READLINK. The entry borrows the text. */
void sftp_stat_fill_link(struct listing_entry *entry, struct sftp_answer *answer);
