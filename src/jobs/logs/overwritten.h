/* Logs with no job id in their names, which another job may write over. */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/jobs/cluster.h"

/* Who wrote last to each such name. Start it with `asked` alone set; the first check that needs the
 * rest fills it in. */
struct log_overwritten_cache {
	const struct job_list *asked; /* the jobs that will be checked are among these */
	bool filled;
	struct job_list jobs;
	struct {
		struct log_overwritten_writer *items;
		size_t count, capacity;
	} writers;
	struct map by_path;
};

void log_overwritten_cache_free(struct log_overwritten_cache *cache);

/* Marks the logs that a later job has written over, and warns. */
bool log_overwritten_check(struct cluster *cluster, struct log_overwritten_cache *cache,
	struct job *job, struct error *err);
/* Warns if a job that is to be submitted will write over a log that is not complete here. */
void log_overwritten_warn_before_submit(const struct cluster *cluster, const struct job *job);
