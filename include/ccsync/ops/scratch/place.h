/* `push --scratch`: giving folders a place on scratch, before the push that fills them. */
#pragma once

#include "ccsync/ops/session.h"

/*
 * Makes each folder's place and link, moves what the destination has of it there, and remembers
 * it. All are checked before any is changed. `to_push` gets those that the laptop has.
 */
bool scratch_place_folders(const struct session *session, const struct strlist *folders,
	bool dry_run, struct strlist *to_push, struct error *err);

/* After a first push, notes the large ones among the ignored `folders`, if scratch would suit. */
void scratch_place_suggest(const struct session *session, const struct strlist *folders);
