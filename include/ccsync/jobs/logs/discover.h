/* Finds the logs whose paths do not follow from what Slurm says. `tree` is cluster_tree's. */
#pragma once

#include "ccsync/jobs/refresh.h"

enum { SEARCH_DEPTH = 4 };

/*
 * Gives a job with no known patterns those that its command line and its script suggest. The script
 * is the one that accounting kept, or else the file as it is now.
 */
bool discover_patterns(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err);

/*
 * Adds logs for the wanted tasks that lack one: by wildcards where a pattern has unknown parts, and
 * if that leaves the patterns in doubt, by a search for the job's id below its folder.
 */
bool discover_logs(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err);

/* The search alone. It is bounded in depth, in folders and in entries. */
bool discover_by_id(struct tree *tree, const char *top, struct job *job, struct error *err);

/* The jobs that may share a log's name. Start it empty; it spares later calls their queries. */
struct rivals {
	struct jobs jobs;
	bool fresh; /* Slurm has been asked about all of them */
};

/* Marks the logs with no id in their names that a later job has written over, and warns. */
bool discover_overwritten(
	struct cluster *cluster, struct rivals *rivals, struct job *job, struct error *err);
/* Warns if a job that is to be submitted will write over a log that has not been fetched in full.
 */
void discover_warn_of_reuse(const struct cluster *cluster, const struct job *job);

/* Allows for clocks that differ, and for what a site's epilogue appends. True if unknown. */
bool discover_written_after_start(
	const struct job *job, const struct job_task *task, int64_t mtime);
bool discover_written_before_end(const struct job *job, const struct job_task *task, int64_t mtime);
