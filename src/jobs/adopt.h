/* Which of the user's jobs are the project's, besides those that ccsync submitted. */
#pragma once

#include "ccsync/jobs/cluster.h"

/*
 * Sets `inside` for the jobs that run inside the destination, and follows those of them that are
 * new in the queue. Fails only if the connection does.
 */
bool adopt_jobs(const struct cluster *cluster, struct job_list *jobs, struct error *err);
