/* The warning that a push has changed the code of jobs that have yet to start. */
#pragma once

#include "ccsync/config/project.h"

/*
 * Call it after a push that changed files, with the remote's trees freed. It asks Slurm only if a
 * recorded job is unfinished, and at most once a minute. A failure is only a verbose note.
 */
void queued_warn(const struct project *project, const struct destination *destination,
	struct remote *remote);
