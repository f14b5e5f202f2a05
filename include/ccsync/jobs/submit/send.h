/* Hands a checked submission to Slurm. */
#pragma once

#include "ccsync/jobs/submit/submission.h"

struct send_outcome {
	uint32_t number; /* 0 if no job is known to be queued */
	bool unsure;     /* one may be, all the same */
};

/*
 * Runs sbatch once, whatever happens, and records the job. The outcome is set even if a later step
 * fails.
 */
bool send_submission(const struct submission *submission, struct cluster *cluster,
	struct send_outcome *outcome, struct error *err);
