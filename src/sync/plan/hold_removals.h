/* Large removals wait for the user: people delete data from a laptop because the cluster has it. */
#pragma once

#include "sync/plan/plan.h"

enum { HOLD_REMOVALS_BYTES = 100 * 1000 * 1000, HOLD_REMOVALS_FILES_MIN = 10 };

/* Turns each PLAN_REMOVE that must not happen now into PLAN_HOLD, PLAN_LEAVE or PLAN_NONE. */
void hold_removals(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps);
