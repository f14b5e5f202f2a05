/* What is done once a job's final logs are here: its results are fetched, and its hooks run. */
#pragma once

#include "ccsync/jobs/logs/report.h"
#include "ccsync/transfer/meter.h"

struct hook_options {
	struct cluster *cluster;
	const struct log_folder *folder;
	const char *command; /* for a shell in the current folder; or NULL */
	bool post_job;       /* false if it has just had its turn, for another task of this job */
	bool retry;          /* results or a post-job hook that failed are tried again */
	int output;          /* the descriptor that gets all that a hook prints, or PROCESS_NULL */
	bool background;     /* the follower's: the output goes to hook_output_path instead */
	/* `*count` gets the number of files that arrived, also after a failure. */
	bool (*fetch_results)(const struct hook_options *options, const struct job *job,
		size_t *count, struct error *err);
	struct meter meter; /* for that */
};

/* True if the project has a post-job hook, executable or not. */
bool hook_exists(const struct project *project);

/* True if a hook has run this command, which then waits for no hook and takes no news. */
bool hook_is_caller(void);
/* True if the job's post-job hook is running, or was when the job was loaded. */
bool hook_is_running(const struct ledger *ledger, const struct job *job);
/* The file with what the hook printed, if the follower ran it. The caller frees the path. */
char *hook_output_path(const struct ledger *ledger, uint32_t number);

/* Each is true, and sets `err`, if the record tells of a failure. The hook must not be running. */
bool hook_failure(const struct job *job, struct error *err);
bool hook_results_failure(const struct job *job, struct error *err);

/*
 * Fetches the results and runs the post-job hook, if they are due for the report's job, then runs
 * the command, and notes the outcome in the report. Where the follower has got there first, it
 * waits for that and notes its outcome. The ledger must not be locked, since a hook may well run
 * ccsync.
 */
void hook_run(const struct hook_options *options, struct log_report *report);
