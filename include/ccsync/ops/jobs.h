/* The user's jobs, or some in detail. Neither waits for the ledger's lock. */
#pragma once

#include "ccsync/jobs/logs/ending.h"
#include "ccsync/jobs/submit/sweep.h"

enum { JOBS_LIST_DAYS = 7 };

/* The jobs that are in the queue or ended in the last days, in rising order. */
bool jobs_list(struct cluster *cluster, struct job_list *jobs, struct error *err);

struct jobs_detail {
	struct job_id id;
	const struct job *job; /* NULL if nothing is known of it, and then `problem` says why */
	struct error problem;
	struct job_status status;
	struct slurm_usage usage;
	int64_t longest; /* the most time that any of its tasks has taken */
	char *rerun;     /* for an array, the tasks that ended without success; or NULL */
	struct sweep sweep;
	struct log_endings endings;       /* for each task of a sweep, and for one that failed */
	const struct log_ending *failure; /* that one, or NULL */
};

struct jobs_details {
	struct jobs_detail *items; /* one for each id */
	size_t count, capacity;
	struct job_list jobs;
};

/* What each job used, what to run again, and how its logs end. Free it even after a failure. */
bool jobs_describe(struct cluster *cluster, const struct job_ids *ids, struct jobs_details *details,
	struct error *err);

/* The same two from the ledger alone, for a cluster that is out of reach. False if it has nothing.
 */
bool jobs_recall_list(const struct ledger *ledger, struct job_list *jobs);
bool jobs_recall(
	const struct ledger *ledger, const struct job_ids *ids, struct jobs_details *details);
void jobs_details_free(struct jobs_details *details);
