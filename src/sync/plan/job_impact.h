/* What a push's plan would take away from jobs on the cluster. Pure. */
#pragma once

#include "ccsync/sync/sync.h"
#include "sync/plan/plan.h"

/* The caller frees the paths. */
struct sync_impact job_impact_of(const struct record *record, const struct plan *plan);
/* Puts off the removal of folders. They stay on the record, so that a later push removes them. */
void job_impact_keep_folders(const struct record *record, const struct plan *plan);
