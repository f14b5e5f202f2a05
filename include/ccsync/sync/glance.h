/* A stat that travels with whatever is asked of the machine next, and so costs no round trip. */
#pragma once

#include "ccsync/sync/location.h"

struct glance {
	struct listing found; /* the caller adds the paths, and reads the answers */
	struct tree *tree;
	bool pending;
};

/* Asks about the paths in `found`, relative to `root`. Until the wait, it may not move. */
bool glance_send(struct glance *glance, const struct location *root, enum link_rule links,
	struct error *err);
/* Asks about the location itself. Its entry is the first, and has the last name for a path. */
bool glance_send_for(struct glance *glance, const struct location *location, enum link_rule last,
	struct error *err);
/* Must follow a send whatever came of the calls between, which `ok` says. Their error is kept. */
bool glance_wait(struct glance *glance, bool ok, struct error *err);
void glance_free(struct glance *glance);
