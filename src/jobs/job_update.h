/* Merges what Slurm says of a job into what is known of it. No I/O here. */
#pragma once

#include "ccsync/jobs/job.h"

/*
 * Brings the job up to date with the rows that are its own; the controller is trusted most.
 * Returns true if accounting, which was not asked, could add to that. `now` is the laptop's time.
 */
bool job_update(struct job *job, const struct slurm_part *queue,
	const struct slurm_part *accounting, int64_t now);
