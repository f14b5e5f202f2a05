/* Moving, as mv does, on any machine. */
#pragma once

#include "ccsync/files/location.h"

struct move_options {
	const char *target;
	bool into_folder; /* if the target is a folder, move into it */
	bool replace;     /* a file may take the place of another; otherwise that is a conflict */
	const struct strlist *protected_paths; /* as in struct remove_options */
	struct location_check check;           /* may be empty */
};

/*
 * Moves paths within one machine, from one disk to another if need be. What arrives in a setgid
 * folder takes that folder's group. If any path is missing or refused, none is moved.
 */
bool move_paths(struct remote *remote, const struct strlist *paths, const struct move_options *how,
	struct error *err);
