/* A job that is to be submitted: the words that were typed, and the checks before sbatch runs. */
#pragma once

#include "ccsync/jobs/cluster.h"
#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/jobs/slurm/sbatch.h"

struct submission {
	struct strlist options;   /* for sbatch */
	struct strlist arguments; /* for the script */
	char *script;             /* as sbatch gets it; NULL with --wrap */
	struct strlist named;     /* the script's path in the project, if it is there */
	bool wait;                /* -W was given, which would have sbatch itself wait */
	bool just_pushed;         /* the cluster's files are as they are here */
	/* Set by submission_check; all are resolved. */
	char *top;           /* the destination */
	char *folder;        /* it is submitted from here */
	char *work;          /* it starts here */
	bool no_file_access; /* the account cannot reach files, and these may be relative to its
				home */
	char *last_checks;   /* shell commands for just before sbatch, or NULL */
	struct batch_script text;
	struct sbatch_options asked; /* by the directives and the options together */
};

/* Sorts out sbatch's options, the script and its arguments. Does not connect. */
bool submission_read(struct submission *submission, const struct project *project,
	const struct strlist *words, struct error *err);
void submission_free(struct submission *submission);

/*
 * Reads the cluster's copy of the script, refuses what would fail, warns of what might, and makes
 * the folders that the job will write in. Safe to repeat.
 */
bool submission_check(
	struct submission *submission, const struct cluster *cluster, struct error *err);

/* The job as it will be, by the options alone; `number` may be 0. */
void submission_predict_job(const struct submission *submission, const struct cluster *cluster,
	uint32_t number, struct job *job);
