/* Putting a file or link in its place in the local tree. Thread-safe. */
#pragma once

#include "tree/local/lease.h"

/* What stays the same throughout one tree_apply. */
struct local_install_context {
	const struct at_path_root *root;
	const struct tree_apply *apply;
	struct local_lease *lease;
	mode_t umask;
	bool setgid; /* the root is, so all that is made takes `group` */
	gid_t group;
};

/* FAULT_STALE unless the path holds what is expected. `found` is what it does hold. */
enum fault local_install_check(
	const struct at_path *at, const struct stamp *expect, struct stamp *found);
/* Renames `from` to `to` if that is as the change expects, saving the old version if asked. */
enum fault local_install_rename(const struct local_install_context *context,
	const struct change *change, const struct at_path *from, const struct at_path *to);
/*
 * Dates a file that arrives now with the stamp `fresh`, when its own time will not do. Returns true
 * if that makes a later edit certain to change its stamp.
 */
bool local_install_date(
	const struct change *change, const struct at_path *at, const struct stamp *fresh);
/* Sets the change's atime, and this mtime. */
enum fault local_install_times(
	const struct change *change, const struct at_path *at, int64_t mtime_ns);
