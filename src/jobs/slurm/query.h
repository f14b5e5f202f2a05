/*
 * The command lines and shell scripts that put questions to Slurm. Each field of a row ends with
 * `separator`, and each part of a script's output with `end`, an exit status and a line break.
 * Nothing here does I/O.
 */
#pragma once

#include "ccsync/jobs/slurm/slurm.h"

/*
 * No command line lists more than QUERY_IDS_MAX ids, which keeps it within what a login shell
 * takes. With more than QUERY_IDS_FEW, squeue lists all of the user's jobs, and the shell compares
 * no ids.
 */
enum { QUERY_IDS_FEW = 100, QUERY_IDS_MAX = 1000 };

/* For process_spec: what keeps the user's settings from hiding jobs or changing the output. */
extern const char *const query_environment[];

/* Adds a command, with -M if `cluster` is not "". */
void query_add_words(struct strlist *argv, const char *const *words, const char *cluster);
void query_squeue_words(
	struct strlist *argv, const struct slurm_query *query, const char *separator);

/* Prints a line with the time, then the queue, the usage and, if it is asked, accounting. */
char *query_script(const struct slurm_query *query, const char *separator, const char *end);
/* Runs its arguments, which are sbatch's. Prints their output, then the job's rows. */
char *query_submit_script(
	const char *separator, const char *end, const struct slurm_submission *submission);
