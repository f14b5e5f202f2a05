/* Content that the target already has is moved or copied there, not sent. */
#pragma once

#include "sync/plan/plan.h"

/* Sets `reuse` and `move`, and turns each removal that a move stands for into PLAN_MOVED. */
void reuse_content(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps);
