/* A file or link replaces a folder only once all that is in the folder has been accounted for. */
#pragma once

#include "sync/plan/plan.h"

/* Lets each such step go ahead, or makes it a conflict, or puts it off. */
void replace_folders(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps);
