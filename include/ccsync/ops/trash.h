/* The trash as users meet it: its size, emptying it, and the way out of a full disk. */
#pragma once

#include "ccsync/ops/session.h"
#include "ccsync/sync/trash.h"

/* Measures one side's trash, and with `empty` then erases it. The laptop's needs no connection. */
bool trash_run(const struct session *session, enum side side, bool empty, struct trash_size *size,
	struct error *err);
/* The command that empties that trash. The caller frees it. */
char *trash_empty_command(const struct session *session, enum side side);
/* For an error about a full disk: if that side's trash holds anything, adds it to the hint. */
void trash_add_hint(const struct session *session, enum side side, struct error *err);
/* tidy_make_room, for a transfer that is no push or pull. */
bool trash_make_room(const struct session *session, enum side side);
