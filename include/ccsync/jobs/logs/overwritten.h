/* Logs with no job id in their names, which another job may write over. */
#pragma once

#include "ccsync/jobs/cluster.h"

/* The jobs that may share a log's name. Start it empty; it saves later calls their queries. */
struct log_overwritten_cache {
	struct job_list jobs;
	bool fresh; /* Slurm has been asked about all of them */
};

/* Marks the logs that a later job has written over, and warns. */
bool log_overwritten_check(struct cluster *cluster, struct log_overwritten_cache *cache,
	struct job *job, struct error *err);
/* Warns if a job that is to be submitted will write over a log that is not complete here. */
void log_overwritten_warn_before_submit(const struct cluster *cluster, const struct job *job);
