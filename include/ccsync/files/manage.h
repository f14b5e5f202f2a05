/* Making, moving and removing, as mkdir, mv and rm do, on any machine. */
#pragma once

#include "ccsync/files/location.h"

bool manage_mkdir(const struct location *folder, bool parents, struct error *err);

struct remove_options {
	bool recursive;
	bool missing_ok;
	/* Absolute paths. None of these, and no folder above one, is removed. */
	const struct strlist *landmarks;
	struct strlist *removed; /* if set, gets the paths that were there */
};

/*
 * Removes paths of one machine for good. No link is followed but those that lead to a path's own
 * folder. If any path is missing or refused, none is removed.
 */
bool manage_remove(struct remote *remote, const struct strlist *paths,
	const struct remove_options *how, struct error *err);

struct move {
	const char *target;
	bool into_folder; /* if the target is a folder, move into it */
	bool replace;     /* a file may take the place of another; otherwise that is a conflict */
	const struct strlist *landmarks; /* as in struct remove_options */
	/* As in struct copy_request. */
	bool (*admit)(void *context, const char *path, bool tree, struct error *err);
	void *admit_context;
};

/*
 * Moves paths within one machine, from one disk to another if need be. What arrives in a setgid
 * folder takes that folder's group. If any path is missing or refused, none is moved.
 */
bool manage_move(struct remote *remote, const struct strlist *paths, const struct move *how,
	struct error *err);
