/* One call of tree_apply: how much is under way, and whether it may go on. */
#pragma once

#include "tree/sftp/apply/lease.h"
#include "tree/sftp/apply/trash.h"

struct sftp_run {
	struct sftp_tree *tree;
	struct sftp *sftp;
	const struct tree_apply *apply;
	struct sftp_root root;
	struct sftp_lease lease;
	struct sftp_trash_queue trash;
	/* The tasks keep these. */
	size_t tasks;
	size_t unsettled;  /* tasks that have yet to queue the request that makes their change */
	size_t handles;    /* open, or promised to a task */
	enum fault full;   /* the first fault_is_full */
	bool write_failed; /* for a file that waits to be installed */
	struct listing vacated; /* the files that were removed or moved away */
	struct map vacated_index;
};

/* True once nothing more is to be started. */
bool sftp_run_stopped(const struct sftp_run *run);
/* False, with the cause, once that is so. */
bool sftp_run_check(const struct sftp_run *run, struct error *err);
/* sftp_client_step, and keeps the lease. */
void sftp_run_step(struct sftp_run *run);
/* Waits until no task is unsettled. Requests that follow then see what those tasks did. */
void sftp_run_settle(struct sftp_run *run);

/* Notes that a file left this path, so that the next one there gets another time. */
void sftp_run_note_vacated(struct sftp_run *run, const char *path, const struct stamp *stamp);
/* What a new file at `path` follows: `found`, or if that is absent, a file that left in this run.
 */
struct stamp sftp_run_predecessor(const struct sftp_run *run, const char *path, struct stamp found);
