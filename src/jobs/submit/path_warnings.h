/* Paths in a script that mean something on the laptop, and nothing or the wrong thing there. */
#pragma once

#include "ccsync/jobs/submit/submission.h"
#include "ccsync/storage/probe.h"

struct path_warnings {
	const struct submission *submission;
	const struct cluster *cluster;
	size_t first;                /* of its paths in the list */
	struct strlist words;        /* those that exist on the laptop, as written */
	struct strlist entered;      /* the other plain ones that the job changes to */
	size_t place_count;          /* of the folders that the job changes to */
	struct strlist sample_files; /* the project's files that are looked for in each place */
};

/* Appends the paths to probe on the cluster. */
void path_warnings_begin(struct path_warnings *warnings, const struct submission *submission,
	const struct cluster *cluster, struct strlist *paths);
/*
 * Warns of paths that only the laptop has, and of a change to another copy of the project. `probes`
 * are those of the whole list, and the submission's paths must be resolved by now.
 */
void path_warnings_emit(const struct path_warnings *warnings, const struct probe *probes);
void path_warnings_free(struct path_warnings *warnings);
