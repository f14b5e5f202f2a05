/* Makes a submission from the record of an earlier job. */
#pragma once

#include "ccsync/jobs/submit/submission.h"

struct repeat {
	const struct job *job;
	char *tasks; /* of an array, as "1,4-6"; NULL for other jobs, or if --array chooses them */
	uint32_t number; /* of the new job, once it is queued */
};

/* The jobs that one command runs again, in rising order. */
struct repeats {
	struct repeat *items;
	size_t count, capacity;
};

/*
 * The job's words, with sbatch's `options` in place of those that set the same. A dependency on one
 * of `all` moves to its new job. A job that has run has got past its hold and its other
 * dependencies, so those are left out.
 */
void repeat_fill(struct submission *submission, const struct project *project,
	const struct repeat *repeat, const struct repeats *all, const struct strlist *options);
