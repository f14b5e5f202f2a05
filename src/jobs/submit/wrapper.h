/* The job script that ccsync writes for a command or a sweep. Nothing here does I/O. */
#pragma once

#include "ccsync/jobs/submit/submission.h"

/* For sbatch's standard input, or NULL if the job needs none. The caller frees it. */
char *wrapper_text(const struct submission *submission, const char *prelude);

/* True if the job reads the user's script when it starts, and not from Slurm's copy. */
bool wrapper_reads_script(const struct submission *submission);
