/* Removing, as rm does, on any machine. */
#pragma once

#include "ccsync/files/location.h"

struct remove_options {
	bool recursive;
	bool missing_ok;
	/* Absolute paths. None of these, and no folder above one, is removed. */
	const struct strlist *protected_paths;
	struct strlist *removed; /* if set, gets the paths that were there */
};

/*
 * Removes paths of one machine for good. No link is followed but those that lead to a path's own
 * folder. If any path is missing or refused, none is removed.
 */
bool remove_paths(struct remote *remote, const struct strlist *paths,
	const struct remove_options *how, struct error *err);
