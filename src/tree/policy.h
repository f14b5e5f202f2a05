/*
 * The rules for leases, the trash, modes and times that every tree follows when it applies changes.
 * Nothing here touches a disk, a link or the clock.
 */
#pragma once

#include "ccsync/tree/tree.h"

/* ---- The lease ---- */

enum { POLICY_LEASE_RENEW_SECONDS = 15, POLICY_LEASE_EXPIRY_SECONDS = 60 };

/*
 * Only whoever has made this link may remove a lease that is there, and looks at that lease again
 * first. So of two checkouts that find an expired one, one wins. It expires as a lease does.
 */
#define POLICY_LEASE_TAKEOVER TREE_STATE "/takeover"

/* Made along with TREE_STATE, since the destination may be a git checkout. */
#define POLICY_GITIGNORE TREE_STATE "/.gitignore"
#define POLICY_GITIGNORE_TEXT "*\n"

/* Ages are in seconds. A clock that was set back gives a negative one, which counts as much. */
bool policy_lease_has_expired(int64_t age);
bool policy_lease_needs_renewal(int64_t age);

/* ---- The trash ---- */

enum {
	/* Sticky: in a group's destination, no member can move another's batch. */
	POLICY_TRASH_MODE = 01777,
	POLICY_TRASH_BATCH_MODE = 0700, /* also of the folders that are made in a batch */
	POLICY_TRASH_NUMBER_MAX = 100,
};

/* Where `path` goes in a batch, when `taken` names for it are in use. The caller frees it. */
char *policy_trash_path(const char *batch, const char *path, unsigned taken);

/* ---- Modes ---- */

/* The CHANGE_MKDIR of the root, or NULL. */
const struct change *policy_root_change(const struct tree_apply *apply);
/* The mode to pass to mkdir. `change` is NULL for a folder that no change asks for. */
mode_t policy_mkdir_mode(const struct change *change);
/* The mode for a folder to which mkdir has just given the mode `made`. */
mode_t policy_new_folder_mode(const struct change *change, mode_t made, bool root_is_setgid);
/* The mode to create a temporary file with. It is private until it has the group and ACL of `old`.
 */
mode_t policy_temporary_mode(const struct change *change, const struct stamp *old);
/* For a file whose group bits would apply to other users than before: nobody gains by it. */
mode_t policy_mode_for_other_group(mode_t mode);
/* The mode for a newly written file that replaces `old`. */
mode_t policy_file_mode(const struct change *change, const struct stamp *old, mode_t mask);
/* The mode for what has the stamp `found`, and is moved or gets a CHANGE_ATTRS. */
mode_t policy_existing_mode(const struct change *change, const struct stamp *found, mode_t mask);

/* ---- Writing and dating files ---- */

/* A smaller temporary file is not kept for a later run. */
enum { POLICY_RESUMABLE_BYTES_MIN = 256 * 1024 };

/* True if the content must reach the disk before it is renamed into place. */
bool policy_must_sync(const struct tree_apply *apply, const struct change *change);
/*
 * The mtime, in seconds, for a file of `size` bytes that replaces `old` and would be dated
 * `second`. Python trusts its bytecode while the source has the same size and second, so such a
 * file is dated after `old`, unless that has an mtime of `too_late` or more.
 */
int64_t policy_arrival_second(
	const struct stamp *old, uint64_t size, int64_t second, int64_t too_late);
