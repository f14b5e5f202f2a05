/*
 * Programs that run on the laptop once a job's final logs are here. They print to standard error.
 * The ledger must not be locked, since a hook may well run ccsync.
 */
#pragma once

#include "ccsync/jobs/logs/report.h"

/* True if the project has a post-job hook, executable or not. */
bool hook_exists(const struct project *project);

/* Runs a shell command in the current folder. Both calls note the outcome in the report. */
void hook_run_command(
	const struct cluster *cluster, const char *command, struct job_report *report);

/*
 * Runs the post-job hook at the project's root, if it is due for the report's job. One that went
 * wrong before runs again only if the job was `named`.
 */
void hook_run_post_job(struct cluster *cluster, const struct log_folder *shelf, bool named,
	struct job_report *report);
