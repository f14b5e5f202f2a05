/*
 * A pull lets go of the state's lock while it transfers, so that pushes can run. It tells them
 * which paths it is writing, and afterwards joins its changes to the record with theirs.
 */
#pragma once

#include "sync/plan/plan.h"
#include "sync/state/state.h"

/* What the pull keeps between the next two calls. */
struct running_pull {
	int lock;
	struct running_pull_row *rows; /* by index in the record */
};

/* Saves the record and releases the state's lock. If that fails, the lock is kept. */
bool running_pull_begin(struct running_pull *pull, struct sync_state *state,
	const struct plan *plan, struct error *err);
/*
 * Takes the lock again. If a push has changed the record, the state gets that one with the pull's
 * changes in it, and the rows that it had are no longer valid.
 */
bool running_pull_end(struct running_pull *pull, struct sync_state *state, struct error *err);

/* For a push: true if the plan concerns a path that a running pull is writing. */
bool running_pull_overlaps(const struct sync_state *state, const struct plan *plan);
