/*
 * The checks that only the login shell can make, since they need its variables or its rights. They
 * run just before sbatch, in the same round trip and folder.
 */
#pragma once

#include "ccsync/jobs/submit/submission.h"

/*
 * The shell commands, which the caller frees. They refuse a job whose log or input Slurm could not
 * open, warn of missing folders that the script changes to, and make those that it redirects into.
 * They leave the script's plain paths alone, and those in `warned_of`.
 */
char *last_checks_script(const struct submission *submission, const struct job *job,
	const struct strlist *warned_of);

/* Takes their lines out of the output, and emits the warnings. Fails if they refused the job. */
bool last_checks_read(struct buf *output, struct error *err);
