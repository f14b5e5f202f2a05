/* Where the sources of a copy go, by scp's rules. */
#pragma once

#include "ccsync/files/copy.h"
#include "files/copy/plan.h"

/*
 * Sets each item's `to`, notes what is there now, sorts the items, and opens the tree that they go
 * into. `several`: the whole copy has more than one operand, so the target must be a folder.
 */
bool copy_target_open(struct tree **tree, const struct copy_request *request,
	const struct tree *source, bool several, struct copy_items *items, struct error *err);
