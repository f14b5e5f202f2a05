/* A job that is to be submitted: the words that were typed, and what the checks find. */
#pragma once

#include "ccsync/jobs/cluster.h"
#include "ccsync/jobs/history/code.h"
#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/jobs/slurm/sbatch.h"
#include "ccsync/jobs/submit/sweep.h"

struct submission {
	struct strlist options;   /* for sbatch */
	struct strlist arguments; /* the script's, or all of a command; {name}s are not filled in */
	char *script;             /* as sbatch gets it; NULL with --wrap or a command */
	struct sweep sweep;
	struct strlist named;   /* the script's path in the project, if it is there */
	bool wait;              /* -W was given, which would have sbatch itself wait */
	bool just_pushed;       /* the cluster's files are as they are here */
	char *snapshot;         /* the top of the one in which it is to run, resolved; or NULL */
	struct strlist results; /* the paths to fetch when it has ended; relative to the project */
	bool builds;            /* a build will run in its new snapshot */
	bool knows_array_limit;
	uint32_t array_limit;
	/* For the job's history. */
	struct strlist own_options; /* ccsync's */
	const char *note;           /* borrowed; or NULL */
	struct code_version code;
	uint32_t rerun_of;
	struct strlist variables; /* "NAME=value", for --export to take in place of the laptop's */
	/* Set by submission_check; all are resolved. */
	char *top;               /* the destination, or the snapshot */
	char *folder;            /* it is submitted from here */
	char *work;              /* it starts here */
	bool no_file_access;     /* the account cannot reach files, and these may be relative to its
				    home */
	char *last_checks;       /* shell commands for just before sbatch, or NULL */
	struct strlist defaults; /* options for sbatch that the job does not set itself */
	struct strlist filled;   /* `arguments` as the first task gets them */
	char *array;             /* the --array of a sweep, or NULL */
	struct batch_script text;
	struct sbatch_options asked; /* by the defaults, the directives and the options together */
};

static inline bool submission_is_command(const struct submission *submission)
{
	return submission->script == NULL && submission->arguments.count > 0;
}

/*
 * Sorts out sbatch's options and the script with its arguments, or the command that follows a "--".
 * Does not connect.
 */
bool submission_read(struct submission *submission, const struct project *project,
	const struct strlist *words, struct error *err);
void submission_free(struct submission *submission);

/* The job as it will be, by the options alone; `number` may be 0. */
void submission_predict_job(const struct submission *submission, const struct cluster *cluster,
	uint32_t number, struct job *job);
