/* Which local files make up the project: what git would see, with .ccsyncignore over it. */
#pragma once

#include "ccsync/tree/tree.h"

struct selection_left_out {
	char *path;      /* the topmost path that a rule hides */
	const char *why; /* ".gitignore", ".ccsyncignore", "Python environment"... */
	bool folder;
	bool litter;     /* .git, __pycache__, .DS_Store and the like: not worth a mention */
	bool final;      /* naming it does not help: .git, .ccsync, slurm-logs, an environment */
	bool built_in;   /* ccsync's own rule hides it, so naming it is not suggested */
	bool credential; /* no ignore file hides it, so every push mentions it */
	bool partly;     /* a folder, of which what git tracks or .ccsyncignore lets in is listed */
};

struct selection {
	/*
	 * Sorted, with every parent folder, without "". Special files are listed. A folder that
	 * could not be read in full, or whose ignore file could not, has `fault` set.
	 */
	struct listing entries;
	struct {
		struct selection_left_out *items; /* sorted */
		size_t count, capacity;
	} left_out;
	struct strlist problems;    /* ignore files that could not be read, and doubtful lines */
	struct scope_cache *scopes; /* the rules */
};

/*
 * Scans the project at the root of `local`. A link that the tree follows is looked through on the
 * way to a named path, and is otherwise not listed. With `named` paths, only those and their
 * parents are scanned ("" is everything), and each overrides the rule that hides that very path or
 * a folder above it: other rules still hold inside it. Naming overrides nothing for .git, .ccsync
 * and environments. A named path that is missing gives no entry.
 *
 * `only` narrows the scan further, to those paths and their parents, and overrides nothing. Either
 * list may be NULL or empty, for no limit. Fails if the root, or the rules for it, cannot be read.
 * Free the selection either way.
 */
bool selection_scan(struct selection *selection, const struct tree *local,
	const struct strlist *named, const struct strlist *only, struct error *err);
/* The same without a warning for each of the `problems`, for scans that are repeated. */
bool selection_scan_quietly(struct selection *selection, const struct tree *local,
	const struct strlist *named, const struct strlist *only, struct error *err);

/*
 * True if a scan that names nothing would leave this path out, or if the rules for it cannot be
 * read. The path need not exist, nor lie within what was scanned.
 */
bool selection_hides(struct selection *selection, const char *path, bool folder);
/* The same for a folder, but also true if git or .ccsyncignore lets in some of what it holds. */
bool selection_hides_folder(struct selection *selection, const char *path);
/* The innermost entry of `left_out` that is the path or a folder above it; or NULL. */
const struct selection_left_out *selection_find_left_out(
	const struct selection *selection, const char *path);
/* True if a .ccsyncignore hides the path or a folder above it, or if the rules are unknown. */
bool selection_ccsyncignore_hides(const struct selection *selection, const char *path, bool folder);
/* False if even naming the path would not send it from the project at `root`. */
bool selection_may_be_named(const char *root, const char *path);
/* The path as a scan of that project spells it, or NULL if that is the same. The caller frees it.
 */
char *selection_respell(const char *root, const char *path);
/* True if git tracks the path. */
bool selection_tracks(const struct selection *selection, const char *path);

/*
 * For watching, right after a scan: adds the folders that were looked into, and the absolute paths
 * of the files outside them on which the selection depends.
 */
void selection_sources(
	const struct selection *selection, struct strlist *folders, struct strlist *files);
/* True if something of this name can change what else belongs in its folder. */
bool selection_depends_on(const char *name);

void selection_free(struct selection *selection);
