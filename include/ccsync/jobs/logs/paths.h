/* The paths on the cluster that a job's patterns give its logs. Nothing here does I/O. */
#pragma once

#include "ccsync/jobs/job.h"
#include "ccsync/jobs/slurm/log_pattern.h"

/* False for a stream that shares the other's file, or is thrown away, or has no known name. */
bool log_paths_has_stream(const struct job *job, enum job_stream stream);
/* True if the task has written logs of its own, as far as is known. */
bool log_paths_task_has_logs(const struct job *job, const struct job_task *task);
/* What patterns are filled in with. With no task, the values that all share. */
struct pattern_values log_paths_values(const struct job *job, const struct job_task *task);
/* The absolute path, which the caller frees; or NULL if it cannot be worked out. */
char *log_paths_expand(const struct job *job, const struct job_task *task, enum job_stream stream);
/* An absolute path made from one relative to the job's folder, or NULL if it is not a safe one. */
char *log_paths_absolute(const char *folder, const char *path);
