/* Removing, as rm does, on any machine. */
#pragma once

#include "ccsync/files/location.h"

/* What a removal comes to. */
struct remove_totals {
	const char *first; /* the first path, as messages show it */
	size_t paths;      /* that were named, and lie in no other */
	uint64_t files, folders, bytes;
};

struct remove_options {
	bool recursive;
	bool missing_ok;
	/* Absolute paths. None of these, and no folder above one, is removed. */
	const struct strlist *protected_paths;
	struct strlist *removed;       /* if set, gets the paths that were there */
	struct remove_totals *dry_run; /* if set, nothing is removed, and it gets all but `first` */
	/* If set, it is asked before folders are removed. A no is an ERROR_CONFLICT. */
	bool (*confirm)(const struct remove_totals *totals);
};

/*
 * Removes paths of one machine for good. No link is followed but those that lead to a path's own
 * folder. If any path is missing or refused, none is removed.
 */
bool remove_paths(struct remote *remote, const struct strlist *paths,
	const struct remove_options *how, struct error *err);
