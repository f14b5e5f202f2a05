/*
 * How a job's logs are found. A caller takes these steps in order, and tries the paths that one has
 * added before it pays for the next. `tree` is cluster_tree's.
 */
#pragma once

#include "ccsync/jobs/cluster.h"

enum { LOG_FIND_DEPTH = 4 };

/*
 * Step 1. Gives a job with no known patterns those that its command line and its script suggest.
 * The script is the one that accounting kept, or else the file as it is now.
 */
bool log_find_guess_patterns(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err);

/* Step 2. Adds the logs of the wanted tasks whose paths follow from the patterns alone. No I/O. */
void log_find_by_patterns(struct job *job);

/*
 * Step 3. Adds logs for the wanted tasks that lack one: by wildcards where a pattern has unknown
 * parts, and if that leaves the patterns in doubt, by a search for the job's id below its folder.
 */
bool log_find_by_search(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err);

struct log_find_gap {
	const struct job_task *task;
	enum job_stream stream;
};

struct log_find_gaps {
	struct log_find_gap *items;
	size_t count, capacity;
};

/* Lists each log that a wanted task should have, and for which no file has been found: of one task,
 * or with TASK_ANY of all. */
void log_find_gaps(const struct job *job, uint32_t index, struct log_find_gaps *gaps);

/*
 * True if a path, relative to where a search began, looks like one of the job's logs and holds its
 * id. `*index` is then the task's, or TASK_ANY.
 */
bool log_find_matches_name(const struct job *job, const char *path, uint32_t *index);

/* These allow for clocks that differ, and for what a site's epilogue appends. True if unknown. */
bool log_find_is_after_start(const struct job *job, const struct job_task *task, int64_t mtime);
bool log_find_is_before_end(const struct job *job, const struct job_task *task, int64_t mtime);
