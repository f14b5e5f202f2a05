/* pull-logs: fetching the logs of jobs, waiting for them, and running their hooks. */
#pragma once

#include "ccsync/jobs/logs/report.h"
#include "ccsync/jobs/logs/tail.h"
#include "ccsync/transfer/meter.h"

struct logs_options {
	const struct job_ids *ids; /* none: the project's jobs whose logs are not complete here */
	bool wait, follow;
	const char *folder, *hook; /* or NULL */
};

/* Where the results go. The reports are only lent. */
struct logs_events {
	struct meter meter;
	int hook_output; /* the descriptor that gets all that hooks print, or PROCESS_NULL */
	log_tail_listener *text; /* needed only with `follow` */
	/* If set, told when a wait for jobs begins and ends. No hook runs during one. */
	void (*waiting)(void *context, bool waiting);
	/* Each is called once for a job: when its logs are here, and when its hooks have run. */
	void (*arrived)(void *context, const struct log_report *report);
	void (*finished)(void *context, const struct log_report *report);
	void *context;
};

/* Works on one remote. Fails if the run as a whole does; one job's problem is in its report. */
bool logs_pull(struct cluster *cluster, const struct logs_options *options,
	const struct logs_events *events, struct error *err);

/* For the follower: asks Slurm once, and fetches the logs of the open jobs that have ended. */
bool logs_poll_in_background(struct cluster *cluster, struct error *err);
/* Then fetches those jobs' results and runs their hooks. The outcomes go into the ledger. */
bool logs_finish_in_background(
	struct cluster *cluster, const struct job_ids *ids, struct error *err);

/* Adds the remotes that a pull-logs with no ids visits. None stands for the default one. */
void logs_choose_remotes(const struct project *project, struct strlist *names);
