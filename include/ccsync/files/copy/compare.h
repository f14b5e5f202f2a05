/* Finds the files of a copy that need not be sent. */
#pragma once

#include "ccsync/files/copy/plan.h"
#include "ccsync/transfer/meter.h"

/* Sets `same` and `target_hash` in the items that are worth comparing. */
bool copy_compare(struct tree *source, struct tree *target, struct copy_items *items,
	const struct copy_policy *policy, struct meter meter, struct error *err);
