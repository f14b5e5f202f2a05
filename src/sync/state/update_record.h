/* What a plan, and what came of it, means for the record and the list of results. */
#pragma once

#include "sync/plan/plan.h"
#include "sync/state/state.h"

/* Before the plan is applied: saves what the run after a killed one could not find out again. */
bool update_record_before(struct sync_state *state, const struct plan *plan, struct error *err);

struct update_record_options {
	bool whole_project;   /* a push looked at all of it */
	bool another_round;   /* one follows this */
	bool removals_agreed; /* by --delete, so they do not count towards a later hold */
};

/* Afterwards, with `done` from step_changes_by_row. It does not save. */
void update_record_after(struct sync_state *state, const struct plan *plan,
	const struct change *const *done, struct update_record_options options);
