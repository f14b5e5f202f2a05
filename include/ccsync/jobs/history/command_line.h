/* How a job was submitted, as text that a shell would take. The caller frees each result. */
#pragma once

#include "ccsync/jobs/job.h"

/* `start`, such as "ccsync submit", and then the words. */
char *command_line_join(const char *start, const struct job_words *words);
/* The whole line: ccsync's, or else sbatch's as accounting has it. NULL if it is not known. */
char *command_line_of(const struct job *job);
/* What tells it from the script's other jobs: the script's arguments, or the command. Never NULL.
 */
char *command_line_arguments(const struct job *job);
