/* Finds the files of a copy that need not be sent. */
#pragma once

#include "ccsync/transfer/meter.h"
#include "files/copy/known_hashes.h"
#include "files/copy/plan.h"

/*
 * Sets `same` and `target_hash` in the items that are worth comparing. A file whose hash is in
 * `known` is not read, and each hash is added there.
 */
bool copy_compare(struct tree *source, struct tree *target, struct copy_items *items,
	const struct copy_policy *policy, struct known_hashes *known, struct meter meter,
	struct error *err);
