/* A local copy of a remote file, to be edited and put back unless the original has changed. */
#pragma once

#include "ccsync/sync/location.h"

enum { DRAFT_BYTES_MAX = 64 * 1000 * 1000 };

struct draft {
	char *path;        /* of the copy, in a private folder of the user's state */
	struct hash taken; /* what the original held */
};

bool draft_take(struct draft *draft, const struct location *original, struct error *err);

/*
 * Replaces the original if the copy was changed, and then removes the copy. If the original has
 * changed too, that is an ERROR_CONFLICT. After any failure the copy stays, and the hint names it.
 */
bool draft_return(const struct draft *draft, const struct location *original, bool *changed,
	struct error *err);

void draft_free(struct draft *draft);
