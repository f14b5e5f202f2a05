/* From a plan's steps to changes for the target tree, and back. Pure. */
#pragma once

#include "sync/plan/plan.h"

/* The changes borrow the record's strings. The caller frees `changes->items`. */
void step_changes_make(
	const struct record *record, const struct plan *plan, struct changes *changes);

/*
 * After transfer_run: for each row, the change that tells what came of its step, or NULL if the
 * step needed none. The caller frees the array.
 */
const struct change **step_changes_by_row(
	const struct record *record, const struct changes *changes);

/* True if a further round could do more, to judge by that array. */
bool step_changes_unfinished(
	const struct record *record, const struct plan *plan, const struct change *const *done);
