/* Holding back what a purge of scratch took, if sending it again would take long. Pure. */
#pragma once

#include "sync/plan/plan.h"

enum { HOLD_PURGED_BYTES = 1000 * 1000 * 1000 };

/*
 * For the finished plan of a push. It concerns the files below `on_scratch` that both sides had and
 * the cluster now lacks, unless one of `named` (or NULL) is their folder or lies in it and covers
 * them.
 */
void hold_purged(const struct record *record, const struct strlist *on_scratch,
	const struct strlist *named, struct plan_step *steps);
