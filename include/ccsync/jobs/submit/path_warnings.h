/* Paths in a script that mean something on the laptop, and nothing or the wrong thing there. */
#pragma once

#include "ccsync/jobs/submit/submission.h"
#include "ccsync/storage/probe.h"

struct job_inquiry {
	const struct submission *submission;
	const struct cluster *cluster;
	size_t first;             /* of its paths in the list */
	struct strlist words;     /* those that exist on the laptop, as written */
	size_t place_count;       /* of the folders that the job changes to */
	struct strlist landmarks; /* the project's files that are looked for in each place */
};

/* Appends the paths to probe on the cluster. */
void job_inquiry_begin(struct job_inquiry *inquiry, const struct submission *submission,
	const struct cluster *cluster, struct strlist *paths);
/*
 * Warns of paths that only the laptop has, and of a change to another copy of the project. `probes`
 * are those of the whole list, and the submission's paths must be resolved by now.
 */
void job_inquiry_warn(const struct job_inquiry *inquiry, const struct probe *probes);
void job_inquiry_free(struct job_inquiry *inquiry);
