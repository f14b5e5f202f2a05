/* The ignore rules in force inside each folder of a project, and which of them decides on a path.
 */
#pragma once

#include "ccsync/tree/walk.h"
#include "select/repository.h"

enum scope_visibility {
	SCOPE_SHOWN,
	SCOPE_SOME_UNIGNORED, /* a hidden folder in which .ccsyncignore lets something in */
	SCOPE_SOME_TRACKED,   /* a hidden folder in which git tracks something */
	SCOPE_HIDDEN,
	SCOPE_ALWAYS_HIDDEN, /* even if it is named */
};

struct scope_decision {
	enum scope_visibility visibility;
	const struct rule *rule; /* what hides it, but for SCOPE_ALWAYS_HIDDEN and credentials */
	const char *why;
	bool litter, credential;
	bool built_in; /* `rule` is one of ccsync's own */
};

/* A folder. Once made it does not change, so threads may share it. */
struct scope {
	const struct scope *parent;
	char *path;
	size_t named_len; /* the folders in this many bytes of `path` count as named */
	struct scope_decision decision; /* on the folder itself */
	struct rule_list overridden;    /* set aside by naming it or a folder above it */
	struct rules gitignore, ccsyncignore;
	const struct scope *top;       /* where `repository` starts, or else the root */
	struct repository *repository; /* owned by `top` */
	struct error *failure;         /* why its rules could not be read; or NULL */
};

/* The scopes of one project that have been asked for so far. It owns them. */
struct scope_cache;

/* Reads the rules for the root. Free it even after a failure. */
bool scope_cache_open(struct scope_cache **opened, const char *root, struct error *err);
void scope_cache_free(struct scope_cache *scopes);

/*
 * The scope of the folder at `path`, which need not exist, or that of the closed folder above it.
 * `names` is its content, which saves looking for ignore files; or NULL. Thread-safe.
 */
const struct scope *scope_cache_get(struct scope_cache *scopes, const char *path, size_t named_len,
	const struct walk_folder *names);
/* The same for the folder that holds `path`, with nothing named. Not thread-safe. */
const struct scope *scope_cache_get_parent(struct scope_cache *scopes, const char *path);
/* Each scope in turn, the root first, and then NULL. Not thread-safe. */
const struct scope *scope_cache_at(const struct scope_cache *scopes, size_t index);

/* Decides on a path that lies directly in the scope's folder. */
struct scope_decision scope_decide(const struct scope_cache *scopes, const struct scope *scope,
	const char *path, bool is_folder);
/* True if the .ccsyncignore files alone, with no rule overridden, hide a path below the scope. */
bool scope_ccsyncignore_hides(const struct scope *scope, const char *path, bool is_folder);

/* True if nothing in the folder belongs to the project, or nothing can be said to. */
bool scope_is_closed(const struct scope *scope);
/* True if a scope looks for this name in its folder. */
bool scope_depends_on(const char *name);
/* `path`, which lies below the scope, as its repository knows it. */
const char *scope_git_path(const struct scope *scope, const char *path);
