/* The paths that pull created in a project, from any remote. Push leaves them out. */
#pragma once

#include "ccsync/tree/listing.h"

/* For a result that was pulled, when it is not known which version came. */
#define RESULTS_ANY_VERSION ((struct hash){0})

/* In a remote's state, holds a folder of state for each other folder that was pulled into. */
#define RESULTS_INTO "into"

/* Adds a path that pull wrote. One that is added without a hash is a copy of some other path. */
void results_add(struct listing *results, const char *path, struct hash version);
/* True if this is the version that pull last wrote. */
bool results_came_as(const struct listing_entry *result, struct hash version);

/* Gives a sorted listing. A damaged list is made again from the remotes' records, with a warning.
 */
bool results_load(const char *root, struct listing *results, struct error *err);

/* Adds the paths in `edits`, but removes those of type STAMP_ABSENT. Sorts `edits`. */
bool results_update(const char *root, struct listing *edits, struct error *err);
/* Notes in such a folder of state which folder of the project its record describes. */
bool results_note_copies(const char *state, const char *copies, struct error *err);
/* Removes the unfinished list of a run that was killed. */
bool results_sweep(const char *root, struct error *err);
