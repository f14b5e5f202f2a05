/* Looking at a cluster by absolute paths and through its links, and asking its shell. */
#pragma once

#include "ccsync/remote/remote.h"

enum { PROBE_NOT_FOUND = 127 }; /* a shell's status */

/* What lies at a path that need not exist. */
struct probe {
	char *resolved;          /* absolute, without links as far as it exists */
	struct tree_place there; /* its nearest part that exists, with the disk's figures */
	bool exists;
};

/* Fills in a probe for each path, absolute or relative to the home folder, in one batch. */
bool probe_paths(struct remote *remote, const char *const *paths, size_t count,
	struct probe *probes, struct error *err);
void probe_free(struct probe *probe);

/*
 * This machine's shell turns an unquoted ~ into its own home folder. Where the cluster has no such
 * folder, `*meant` gets the ~ back, and is otherwise a copy. The caller frees it.
 */
bool probe_restore_tilde(struct remote *remote, const char *typed, char **meant, struct error *err);

/* The tree at "/", which follows every link. Its paths are probe_tree_path of absolute ones. */
bool probe_tree(struct remote *remote, struct tree **tree, struct error *err);
/* NULL if the path is not absolute and plain. */
const char *probe_tree_path(const char *absolute);
/* What each absolute path leads to; STAMP_ABSENT for one that is not plain. Strings are unset. */
bool probe_stat(struct remote *remote, const char *const *paths, size_t count,
	struct listing_entry *entries, struct error *err);

/*
 * Runs a program if the account has a shell. `result->status` is 127 if it has none, or if the
 * program cannot be run: only a broken link is an error.
 */
bool probe_run(struct remote *remote, const char *const *argv, struct process_result *result,
	struct error *err);
