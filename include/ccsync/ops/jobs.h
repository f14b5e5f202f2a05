/* The user's jobs, or one in detail. Neither waits for the ledger's lock. */
#pragma once

#include "ccsync/jobs/cluster.h"

enum { JOBS_LIST_DAYS = 7 };

/* The jobs that are in the queue or ended in the last days, in rising order. */
bool jobs_list(struct cluster *cluster, struct job_list *jobs, struct error *err);

struct jobs_detail {
	struct job_id id;
	const struct job *job;
	struct job_status status;
	struct slurm_usage usage;
	int64_t longest; /* the most time that any of its tasks has taken */
	char *rerun;     /* for an array, the tasks that ended without success; or NULL */
	char *log;       /* the log of a task that failed, or NULL; and its last lines */
	struct strlist last_lines;
	struct job_list jobs;
};

/* What a job used, what to run again, and how its log ends. Free it even after a failure. */
bool jobs_describe(
	struct cluster *cluster, struct job_id id, struct jobs_detail *detail, struct error *err);
/* The same two from the ledger alone, for a cluster that is out of reach. False if it has nothing.
 */
bool jobs_recall_list(const struct ledger *ledger, struct job_list *jobs);
bool jobs_recall(const struct ledger *ledger, struct job_id id, struct jobs_detail *detail);
void jobs_detail_free(struct jobs_detail *detail);
