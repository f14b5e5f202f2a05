/* Which links are followed: those that the user named, now or to an earlier push or pull. */
#pragma once

#include "sync/state/state.h"

/*
 * Has both trees follow the links that stay followed and those on the way to `named`, and the
 * cluster's follow `on_scratch`. Either list may be NULL.
 */
void follow_links(const struct sync_state *state, struct tree *const trees[SIDE_COUNT],
	enum side source, const struct strlist *named, const struct strlist *on_scratch);
/* Has the local tree follow the links to folders that earlier pushes and pulls went through. */
void follow_recorded_folders(const struct record *record, struct tree *local);
