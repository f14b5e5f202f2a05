/* Command lines that start a step in a job that is running. Nothing here does I/O. */
#pragma once

#include "ccsync/base/strlist.h"
#include "ccsync/jobs/slurm/task.h"

/* The name of these steps, which are no part of the job's own work. */
#define SRUN_STEP_NAME "ccsync"

/*
 * Adds srun and its options for one process on the task's first node, which shares all that the job
 * has there. `cluster` is for -M, or "". More options may follow.
 */
void srun_add_words(struct strlist *argv, const char *cluster, const struct job_task *task);
/* Adds the words that make it run `program`, or the login shell for NULL. */
void srun_add_program(struct strlist *argv, const char *const *program, bool terminal);
/* Adds the option that makes it give up if the step does not start soon. */
void srun_add_time_limit(struct strlist *argv);
