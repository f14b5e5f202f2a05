/* The rules in force inside each folder of a project, and their verdict on a path. */
#pragma once

#include "ccsync/select/repository.h"
#include "ccsync/tree/walk.h"

enum sight {
	SIGHT_SHOWN,
	SIGHT_SEARCHED, /* a hidden folder in which .ccsyncignore lets something in */
	SIGHT_TRACKED,  /* a hidden folder in which git tracks something */
	SIGHT_HIDDEN,
	SIGHT_NEVER, /* hidden even if it is named */
};

struct scope_decision {
	enum sight sight;
	const struct rule *rule; /* what hides it, but for SIGHT_NEVER */
	const char *why;
	bool litter;
};

/* A folder. Once made it does not change, so threads may share it. */
struct scope {
	const struct scope *parent;
	char *path;
	size_t named_len;              /* the folders in this many bytes of `path` count as named */
	struct scope_decision verdict; /* on the folder itself */
	struct rule_list lifted;       /* by naming it or a folder above it */
	struct rules gitignore, ccsyncignore;
	const struct scope *top;       /* where `repository` starts, or else the root */
	struct repository *repository; /* owned by `top` */
	bool holds_renv;
	struct error *failure; /* why its rules could not be read; or NULL */
};

struct scopes {
	char *root; /* resolved */
	struct rules litter, root_environment;
	char *outer_path; /* the root, relative to the top of its repository */
	struct {
		struct rules
			*items; /* the .gitignore of each folder above the root, the top first */
		size_t count, capacity;
	} outer;
	const struct scope *last_asked; /* for the one thread that asks after a scan */
	pthread_mutex_t lock;           /* guards the rest */
	struct scope **items;           /* the root first */
	size_t count, capacity;
	struct map by_key;
	struct arena keys;
};

/* Reads the rules for the root. Free it even after a failure. */
bool scopes_open(struct scopes *scopes, const char *root, struct error *err);
void scopes_free(struct scopes *scopes);

/*
 * The scope of the folder at `path`, which need not exist, or that of the closed folder above it.
 * `names` is its content, which saves looking for ignore files; or NULL. Thread-safe.
 */
const struct scope *scopes_get(
	struct scopes *scopes, const char *path, size_t named_len, const struct walk_folder *names);

/* True if nothing in the folder belongs to the project, or nothing can be said to. */
bool scope_is_closed(const struct scope *scope);
/* True if a scope looks for this name in its folder. */
bool scope_reads(const char *name);
/* `path`, which lies below the scope, as its repository knows it. */
const char *scope_git_path(const struct scope *scope, const char *path);
