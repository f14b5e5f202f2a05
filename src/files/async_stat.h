/* A stat that travels with whatever is asked of the machine next, and so costs no round trip. */
#pragma once

#include "ccsync/files/location.h"

struct async_stat {
	struct listing found; /* the caller adds the paths, and reads the answers */
	struct tree *tree;
	bool pending;
};

/* Asks about the paths in `found`, relative to `root`. Until the wait, it may not move. */
bool async_stat_send(struct async_stat *query, const struct location *root,
	enum location_links links, struct error *err);
/* Asks about the location itself. Its entry is the first, and has the last name for a path. */
bool async_stat_send_for(struct async_stat *query, const struct location *location,
	enum location_links last, struct error *err);
/* Must follow a send whatever came of the calls between, which `ok` says. Their error is kept. */
bool async_stat_wait(struct async_stat *query, bool ok, struct error *err);
void async_stat_free(struct async_stat *query);
