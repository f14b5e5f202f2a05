/* What the commands jobs and cancel find out and do. None of it waits for the ledger's lock. */
#pragma once

#include "ccsync/jobs/refresh.h"

enum { OVERVIEW_DAYS = 7 };

/* The user's jobs that are in the queue or ended in the last days, in rising order. */
bool overview_list(struct cluster *cluster, struct jobs *jobs, struct error *err);

struct outcome_of_job {
	struct job_id id;
	const struct job *job;
	struct job_verdict verdict;
	struct usage usage;
	int64_t longest; /* the most time that any of its tasks has taken */
	char *rerun;     /* for an array, the tasks that ended without success; or NULL */
	char *log;       /* the log of a task that failed, or NULL; and its last lines */
	struct strlist last_lines;
	struct jobs jobs;
};

bool overview_job(struct cluster *cluster, struct job_id id, struct outcome_of_job *outcome,
	struct error *err);
void overview_job_free(struct outcome_of_job *outcome);

enum cancel_result { CANCEL_SENT, CANCEL_ENDED, CANCEL_UNKNOWN };

/*
 * Cancels those of `ids` that have not ended, and sets a result for each. scancel itself says
 * nothing about an id that it does not know.
 */
bool overview_cancel(struct cluster *cluster, struct job_ids *ids, enum cancel_result *results,
	struct error *err);
