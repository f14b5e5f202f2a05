/* Which edits a push would send, as far as the laptop alone can tell. */
#pragma once

#include "ccsync/sync/sync.h"

/*
 * Adds the files and links that are new, changed or removed since the last sync, in order. It
 * takes no lock and logs nothing but a damaged record, and `pair->remote` may be NULL. A large file
 * whose times have changed counts as edited without being read.
 */
bool unsent_find(const struct sync_pair *pair, struct listing *unsent, struct error *err);
