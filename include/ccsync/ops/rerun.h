/*
 * Submitting jobs again: rerun_plan, and then for each of `repeats` rerun_open and the steps of a
 * submit, with rerun_check_destination before submit_run.
 */
#pragma once

#include "ccsync/jobs/submit/repeat.h"
#include "ccsync/ops/submit.h"

struct rerun_options {
	const struct strlist *sbatch; /* these change the jobs' own */
	struct strlist states;        /* from rerun_read_states; empty for the usual choice */
	const char *note;             /* NULL keeps each job's */
	bool force;
	bool no_push;
};

/* Adds Slurm's names for a list such as "timeout,oom". */
bool rerun_read_states(struct strlist *states, const char *list, struct error *err);

struct rerun {
	struct cluster *cluster;
	const struct rerun_options *options;
	struct strlist sbatch; /* the options' own, with `last` filled in */
	struct job_list jobs;
	struct repeats repeats;
};

/*
 * Asks Slurm how the jobs ended, and chooses their tasks. If any job cannot be rerun, it fails and
 * nothing is sent; with ERROR_CONFLICT if `force` would allow it. Free it even then.
 */
bool rerun_plan(struct rerun *rerun, struct job_ids *ids, struct error *err);
void rerun_free(struct rerun *rerun);

/* In place of submit_open. `*pushes` says whether the job needs a push. Close it in any case. */
bool rerun_open(const struct rerun *rerun, const struct repeat *repeat, struct submit *submit,
	bool *pushes, struct error *err);
/* Fails with ERROR_CONFLICT if the last push left other code in the destination than the job had.
 */
bool rerun_check_destination(
	const struct rerun *rerun, const struct repeat *repeat, struct error *err);
/* Once a snapshot job is queued: warns if the laptop's code differs, and tells how to run that. */
void rerun_warn_of_old_code(
	const struct rerun *rerun, const struct repeat *repeat, const struct submit *submit);
