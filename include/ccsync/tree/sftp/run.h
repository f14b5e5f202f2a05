/* One call of tree_apply, and the lease that it holds. */
#pragma once

#include "ccsync/tree/sftp/tree.h"

enum sftp_lease_state {
	SFTP_LEASE_HELD, /* or none is needed */
	SFTP_LEASE_PENDING,
	SFTP_LEASE_REFUSED,
};

struct sftp_lease {
	struct sftp_job job;
	enum sftp_lease_state state;
	struct sftp_answer made, text, found, probe;
	unsigned attempts;
	int64_t taken_at; /* by our wall clock, which also runs while the laptop sleeps */
	struct error error;
};

struct sftp_run {
	struct sftp_lease lease; /* first, so that its job leads here */
	struct sftp_tree *tree;
	struct sftp *sftp;
	const struct apply *apply;
	struct sftp_job root_job;
	struct sftp_answer root;
	bool root_asked_for;
	size_t tasks;
	size_t unsettled;  /* tasks that have yet to queue the request that makes their change */
	size_t handles;    /* open, or promised to a task */
	enum fault full;   /* the first fault_is_full */
	bool write_failed; /* for a parked file */
	struct listing vacated; /* the files that were removed or moved away */
	struct map vacated_index;
	struct sftp_spare *spares; /* the queue of copies to the trash; the first is under way */
};

/* True once nothing more is to be started. */
bool sftp_run_stopped(const struct sftp_run *run);
/* sftp_pump, and keeps the lease. */
void sftp_run_pump(struct sftp_run *run);
/* Waits until no task is unsettled. Requests that follow then see what those tasks did. */
void sftp_run_settle(struct sftp_run *run);

/* Asks for the root and the folders above it to be made. */
void sftp_run_make_root(struct sftp_run *run);
/* If that failed, finds out why. It waits. */
enum fault sftp_run_root_fault(struct sftp_run *run);
/* The group that all new paths must have, if the root is setgid. Valid after any answer. */
bool sftp_run_group(const struct sftp_run *run, uint32_t *gid);

/* Starts to take the lease. It waits only if the state folder is not known to exist. */
void sftp_lease_take(struct sftp_run *run);
/* Starts to renew it, if that is due. */
void sftp_lease_keep(struct sftp_run *run);
/* Asks for it to become TREE_OWNER, if it is held. */
void sftp_lease_release(struct sftp_run *run);
/* Ends the run with an error that has this cause. */
void sftp_lease_refuse(struct sftp_run *run, enum fault fault);
void sftp_lease_free(struct sftp_lease *lease);
