/* Noticing the jobs that `run` and `shell` submit, so that a push does not change their code. */
#pragma once

#include "ccsync/ops/session.h"

struct run_jobs {
	bool is_sbatch;  /* the command is sbatch itself */
	bool suspected;  /* it names sbatch, or has printed what sbatch prints */
	size_t matched;  /* so much of those words has just gone by */
	struct buf said; /* the start of sbatch's output */
};

/* `argv` is NULL for a shell. */
struct run_jobs run_jobs_begin(const char *const *argv);
/* Takes the command's standard output, in pieces of any size. */
void run_jobs_read(struct run_jobs *jobs, const void *bytes, size_t n);
/* Asks Slurm if the command may have submitted a job, and frees `jobs`. A failure is a warning. */
void run_jobs_end(struct run_jobs *jobs, const struct session *session);
