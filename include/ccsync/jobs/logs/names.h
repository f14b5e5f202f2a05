/* Which files a job's logs are, and what their copies are called. Nothing here does I/O. */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/jobs/job.h"
#include "ccsync/jobs/slurm/log_pattern.h"

/* A name for one local file that is not hidden and stays on one line. The caller frees it. */
char *logs_safe_name(const char *name);

/* False for a stream that shares the other's file, or is thrown away, or has no known name. */
bool logs_has_stream(const struct job *job, enum log_stream stream);
/* True if the task has written logs of its own, by all that is known. */
bool logs_are_due(const struct job *job, const struct job_task *task);
/* What patterns are filled in with. With no task, those that all share. */
struct pattern_values logs_values(const struct job *job, const struct job_task *task);
/* The absolute path, which the caller frees; or NULL if it cannot be worked out. */
char *logs_path(const struct job *job, const struct job_task *task, enum log_stream stream);
/* An absolute path made from one relative to the job's folder, or NULL if it is no sane one. */
char *logs_anchor(const char *folder, const char *path);

/* Adds logs to one job, each path and each name once. Start it with `job` alone set. */
struct log_adder {
	struct job *job;
	struct map paths, names;
};

/* Returns the log, valid until the next addition. A new one is `expected`. */
struct job_log *logs_add(
	struct log_adder *adder, const char *path, uint32_t index, enum log_stream stream);
void logs_adder_free(struct log_adder *adder);

/* Adds the logs of the wanted tasks whose names follow from the patterns alone. */
void logs_expect(struct job *job);

struct log_gap {
	const struct job_task *task;
	enum log_stream stream;
};

struct log_gaps {
	struct log_gap *items;
	size_t count, capacity;
};

/* Lists each log that a wanted task should have, and for which no file has been found. */
void logs_find_gaps(const struct job *job, struct log_gaps *gaps);
/* True once a file has been seen for it. */
bool logs_is_found(const struct job_log *log);

/*
 * True if a path, relative to where a search began, looks like one of the job's logs and holds its
 * id. `*index` is then the task's, or TASK_ANY.
 */
bool logs_match_name(const struct job *job, const char *path, uint32_t *index);
