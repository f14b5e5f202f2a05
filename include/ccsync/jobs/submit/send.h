/* Hands a checked submission to Slurm. */
#pragma once

#include "ccsync/jobs/submit/submission.h"

/*
 * Runs sbatch once, whatever happens, and records the job. `*number` is 0 if sbatch was not to
 * submit one. It is set even if a later step fails.
 */
bool send_submission(const struct submission *submission, struct cluster *cluster, uint32_t *number,
	struct error *err);
