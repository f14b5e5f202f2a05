/* One poll of a pull-logs: asks Slurm, fetches what is due, and reports on the jobs that are done.
 */
#pragma once

#include "ccsync/jobs/logs/report.h"
#include "ccsync/jobs/logs/tail.h"
#include "ccsync/transfer/meter.h"

struct log_poll_options {
	struct cluster *cluster;
	const struct log_folder *folder;
	const struct job_ids *ids; /* none: the project's jobs whose logs are not complete here */
	bool wait;                 /* a job is done only when it has ended */
	struct log_tail *tail; /* if set, running jobs are fetched too, and their text goes here */
	bool background; /* the follower's: the jobs that it fetches are marked, not reported */
	struct meter meter;
};

enum log_poll_kind {
	LOG_POLL_SLURM,
	LOG_POLL_FILES, /* Slurm is not asked, and only the logs that are known are read */
};

struct log_poll_status {
	bool done;       /* every job has been reported */
	bool grew;       /* the last fetch found new text */
	bool slurm_down; /* Slurm did not answer the last time that it was asked */
};

struct log_poll;

/* Borrows what the options point to. */
struct log_poll *log_poll_new(const struct log_poll_options *options);
void log_poll_free(struct log_poll *poll);

/* Appends one report for each job that is now done. A poll that fails adds none, and may be
 * repeated. */
bool log_poll_run(struct log_poll *poll, enum log_poll_kind kind, struct log_reports *reports,
	struct error *err);
struct log_poll_status log_poll_status(const struct log_poll *poll);
