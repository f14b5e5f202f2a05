/* The paths that pull created in a project, from any remote. Push leaves them out. */
#pragma once

#include "ccsync/tree/listing.h"

/* Gives a sorted listing. */
bool results_load(const char *root, struct listing *results, struct error *err);

/* Adds the paths in `edits`, but removes those of type STAMP_ABSENT. Sorts `edits`. */
bool results_update(const char *root, struct listing *edits, struct error *err);
/* Removes the unfinished list of a run that was killed. */
bool results_sweep(const char *root, struct error *err);
