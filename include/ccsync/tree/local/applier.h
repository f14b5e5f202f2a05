/* What the parts of the local tree's apply share. Unless noted, all of it is thread-safe. */
#pragma once

#include <stdatomic.h>

#include "ccsync/tree/local/local.h"

struct applier {
	struct local *local;
	const struct apply *apply;
	mode_t umask;
	bool setgid; /* the root is, so all that is made takes `group` */
	gid_t group;
	atomic_bool stopped; /* the disk is full, or the feed broke */
	atomic_bool full;
	atomic_int_least64_t renew_at; /* the lease, in seconds since the epoch */
};

/* Tells a disk without inodes from one without space. */
enum fault applier_diagnose(const struct applier *applier, const char *path, enum fault fault);
/* Stores a change's outcome, and stops the work if the disk is full. */
void applier_conclude(struct applier *applier, struct change *change, enum fault fault);

/* Carries out any change but CHANGE_FILE. */
enum fault edit_apply(struct applier *applier, struct change *change);

/* Runs the feed, and writes the files that it brings. Not thread-safe. */
bool receive_files(struct applier *applier, struct error *err);

/* FAULT_STALE unless the spot holds what is expected. `found` is what it does hold. */
enum fault install_check(const struct spot *spot, const struct stamp *expect, struct stamp *found);
/* Renames `from` to the change's spot if that is as expected, saving the old version if asked. */
enum fault install_rename(const struct applier *applier, const struct change *change,
	const struct spot *from, const struct spot *to);
/* The mode that the change asks for, without regard to setgid. */
mode_t install_mode(const struct applier *applier, const struct change *change);
/*
 * Dates a file that arrives now with the stamp `fresh`, when its own time will not do. Returns true
 * if that makes a later edit certain to change its stamp.
 */
bool install_date(const struct change *change, const struct spot *spot, const struct stamp *fresh);
/* Sets the change's atime, and this mtime. */
enum fault install_times(const struct change *change, const struct spot *spot, int64_t mtime_ns);

/* Moves what is at the spot, which has `stamp`, to the trash. */
enum fault discard_move(const struct applier *applier, const char *path, const struct spot *spot,
	const struct stamp *stamp);
/* Gives it a second name there, so that its path is never empty. The caller closes `copy`. */
enum fault discard_copy(const struct applier *applier, const char *path, const struct spot *spot,
	const struct stamp *stamp, struct spot *copy);

/* A file on its way in. One thread at a time may use it. */
struct incoming;

struct incoming *incoming_open(struct applier *applier, struct change *change);
/* Takes OP_LITERAL and OP_COPY. A fault is kept for incoming_finish. */
enum fault incoming_write(struct incoming *file, const struct op *op);
/* Takes OP_END or OP_FAIL: verifies and installs the file, or removes it. Frees `file`. */
enum fault incoming_finish(struct incoming *file, const struct op *op);
/* Leaves a large file for a later run to resume, unless the disk is full. Frees `file`. */
void incoming_abandon(struct incoming *file);

/* Taking and releasing are not thread-safe. All three do nothing if the apply has no lease. */
bool lease_take(struct applier *applier, struct error *err);
void lease_renew(struct applier *applier);
void lease_release(const struct applier *applier);
