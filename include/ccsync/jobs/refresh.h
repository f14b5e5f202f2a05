/* Jobs as they are now: the ledger's records, brought up to date with what Slurm says. */
#pragma once

#include "ccsync/jobs/cluster.h"
#include "ccsync/jobs/slurm/slurm.h"

struct refresh_options {
	bool whole_queue; /* also add every job that the controller has */
	bool adopt;       /* and mark those that are the project's */
	unsigned hours;   /* also add every job that accounting has from so many hours back */
	/* With `adopt`: accounting is searched for the successors of these, once they have ended.
	 */
	const struct job_ids *parents;
	const struct job_ids *usage_of; /* if set, what these have used is added to `usages` */
	struct slurm_usages *usages;
};

/*
 * Updates `jobs`, with one query unless accounting turns out to be needed. It saves nothing, and
 * fails only if the connection or the ledger does: each job's `queue` says if Slurm answered.
 */
bool refresh_run(struct cluster *cluster, const struct refresh_options *options,
	struct job_list *jobs, struct error *err);

/*
 * Loads and updates the jobs that `ids` name. An id that is a task's own number is changed to that
 * task's id in its array. `usages`, unless it is NULL, gets what they have used.
 */
bool refresh_ids(struct cluster *cluster, struct job_id *ids, size_t count, struct job_list *jobs,
	struct slurm_usages *usages, struct error *err);

/* The same, which also adds the queue and adopts those jobs' successors. */
bool refresh_ids_and_successors(struct cluster *cluster, struct job_ids *ids, struct job_list *jobs,
	struct slurm_usages *usages, struct error *err);

/* Says that Slurm does not know the job or the task, or why it could not be asked. False. */
bool refresh_unknown_error(
	const struct cluster *cluster, const struct job *job, struct job_id id, struct error *err);
bool refresh_no_such_job_error(const struct cluster *cluster, struct job_id id, struct error *err);

enum { REFRESH_PAUSE_SECONDS = 60 };

/* The pause between two questions to Slurm from the background: a minute, unless the user sets it.
 */
bool refresh_pause(double *seconds, struct error *err);
