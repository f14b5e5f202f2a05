/* What the report says of each step of a plan, and in what words. */
#pragma once

#include "ccsync/sync/sync.h"
#include "sync/plan/plan.h"

struct report_steps_input {
	const struct record *record; /* as it was planned from, not yet updated */
	const struct plan *plan;
	struct tree *const *trees; /* by side */
	const struct strlist *on_scratch;
	uint64_t max_size;
	/* Both NULL in a dry run. */
	const struct transfer *transfer;
	const struct change *const *done; /* from step_changes_by_row */
	bool another_round;               /* one follows, for the paths that changed meanwhile */
};

void report_steps(struct sync_report *report, const struct report_steps_input *in);
