/* Programs that run on the laptop once a job's final logs are here. */
#pragma once

#include "ccsync/jobs/logs/report.h"

struct hook_options {
	struct cluster *cluster;
	const struct log_folder *folder;
	const char *command; /* for a shell in the current folder; or NULL */
	bool post_job;       /* false if it has just had its turn, for another task of this job */
	bool retry;          /* a post-job hook that failed or was interrupted runs again */
	int output;          /* the descriptor that gets all that a hook prints, or PROCESS_NULL */
};

/* True if the project has a post-job hook, executable or not. */
bool hook_exists(const struct project *project);

/*
 * Runs the post-job hook if it is due for the report's job, then the command, and notes the outcome
 * in the report. The ledger must not be locked, since a hook may well run ccsync.
 */
void hook_run(const struct hook_options *options, struct log_report *report);
