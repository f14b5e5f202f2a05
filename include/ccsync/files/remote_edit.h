/* A local copy of a remote file, to be edited and put back unless the original has changed. */
#pragma once

#include "ccsync/files/location.h"

enum { REMOTE_EDIT_BYTES_MAX = 64 * 1000 * 1000 };

struct remote_edit {
	char *path;                /* of the copy, in a private folder of the user's state */
	struct hash original_hash; /* what the original held */
};

bool remote_edit_begin(
	struct remote_edit *edit, const struct location *original, struct error *err);

/*
 * Replaces the original if the copy was changed, and then removes the copy. If the original has
 * changed too, that is an ERROR_CONFLICT. After any failure the copy stays, and the hint names it.
 * If `project` is set, it is a destination that holds the original, and its trash gets that.
 */
bool remote_edit_finish(const struct remote_edit *edit, const struct location *original,
	const char *project, bool *changed, struct error *err);

void remote_edit_free(struct remote_edit *edit);
