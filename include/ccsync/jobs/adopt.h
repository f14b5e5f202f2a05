/*
 * Which of the user's jobs are the project's, besides those that ccsync submitted: those that run
 * inside the destination, and successors. Slurm does not say who submitted a job, so a successor is
 * known by when it was submitted and by where it runs.
 */
#pragma once

#include "ccsync/jobs/cluster.h"

/* How many hours of accounting hold the successors of those of `ids` that are due a search; or 0.
 */
unsigned adopt_hours_due(const struct job_list *jobs, const struct job_ids *ids);

/*
 * `jobs` has the whole queue, and accounting's last `hours`. Marks and follows the project's jobs
 * among them, and notes for which the search is over. Fails only if the connection does.
 */
bool adopt_jobs(
	const struct cluster *cluster, struct job_list *jobs, unsigned hours, struct error *err);

/*
 * Notes each unfinished job that descends from one of `ids`, or with none from any, and is not
 * among them. `command` is what may be run on it, such as "cancel".
 */
void adopt_note_successors(const struct cluster *cluster, const struct job_list *jobs,
	const struct job_ids *ids, const char *command);
