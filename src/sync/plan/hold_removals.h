/* Large removals wait for the user: people delete data from a laptop because the cluster has it. */
#pragma once

#include "sync/plan/plan.h"

enum { HOLD_REMOVALS_BYTES = 100 * 1000 * 1000, HOLD_REMOVALS_FILES_MIN = 10 };

/* Turns each PLAN_REMOVE that is kept, or held whatever its size, into PLAN_LEAVE or PLAN_HOLD. */
void hold_removals_before_moves(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps);
/* Holds the rest if they are too much, and then copies in place of moving. Puts off the deferred.
 */
void hold_removals_after_moves(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps);
