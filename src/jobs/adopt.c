/* A job that was submitted by hand inside the destination is the project's too. */
#include "jobs/adopt.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/slurm.h"

static bool is_new_in_queue(const struct job *job)
{
	return job->stored.len == 0 && !job->forgotten && !job->interactive;
}

bool adopt_jobs(const struct cluster *cluster, struct job_list *jobs, struct error *err)
{
	char *top = NULL;
	size_t first = 0;

	while (first < jobs->count && job_is_own(&jobs->items[first]))
		first++;
	if (first == jobs->count || cluster->destination->path[0] == '\0')
		return true;
	if (!cluster_destination(cluster, &top, err))
		return !slurm_lost_link(err);
	for (size_t i = first; top != NULL && i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		job->inside = path_below(job->folder, top) != NULL ||
			path_below(job->folder, cluster->destination->path) != NULL;
		job->followed = job->followed || (job->inside && is_new_in_queue(job));
	}
	free(top);
	return true;
}
