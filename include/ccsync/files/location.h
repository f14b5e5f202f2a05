/* Paths as people type them, on this machine or on a host, and what is there. */
#pragma once

#include "ccsync/remote/remote.h"

/* Borrows both. */
struct location {
	struct remote *remote; /* NULL: this machine */
	const char *path;      /* absolute, or relative to the home (if remote) or current folder */
};

/* The tree whose root is the location. The caller frees it. */
bool location_tree(const struct location *root, struct tree **tree, struct error *err);
/* "host:path" or "path", for messages. The caller frees it. */
char *location_display(const struct location *location);
/* The same as one word of a command. */
char *location_word(const struct location *location);
/* Gives the error the command that makes the folder as its next step. Returns false. */
bool location_hint_mkdir(const struct location *folder, struct error *err);
/* missing_hint for a location. */
bool location_hint_missing(const struct location *location, struct error *err);
/* location_error for a path that was typed: one that is missing gets that hint. */
bool location_typed_error(
	const struct location *location, enum fault fault, const char *verb, struct error *err);
/* fault_error, naming the location. */
bool location_error(
	const struct location *location, enum fault fault, const char *verb, struct error *err);

/* A typed path as a tree's root and a path that is safe within that tree. */
struct location_parts {
	char *root, *path;
};

/* The shortest root: "", "/", or all up to the last "..", which only its host can resolve. */
struct location_parts location_split_at_top(const char *typed);
/* The root is the folder that holds the last name. `path` is "" if there is no name. */
struct location_parts location_split_at_parent(const char *typed);
void location_parts_free(struct location_parts *rooted);

/* False for "", "/", and a path that ends in "." or "..". Trailing slashes do not count. */
bool location_has_name(const char *typed);
/* True if it has no name or ends in a slash, so that only a folder will do. */
bool location_wants_folder(const char *typed);

enum location_links { LOCATION_LINKS_KEPT, LOCATION_LINKS_FOLLOWED };

/* Lets the caller refuse what a copy or a move is about to write. Either function may be NULL. */
struct location_check {
	/* `tree`: folders will be written. It is called during a stat: see tree_stat_send. */
	bool (*target)(void *context, const char *path, bool tree, struct error *err);
	/* What a copy will add below the folder `root`. */
	bool (*room)(
		void *context, const char *root, uint64_t bytes, uint64_t files, struct error *err);
	void *context;
};

/* The absolute path without links, which the caller frees. */
bool location_resolve(const struct location *location, char **resolved, struct error *err);
