/* sbatch's options and answers, as far as ccsync must understand them. Nothing here does I/O. */
#pragma once

#include "ccsync/base/strlist.h"
#include "ccsync/jobs/slurm/job_id.h"
#include "ccsync/os/process.h"

/* What sbatch prints before the id, unless it is given --parsable. */
#define SBATCH_SUBMITTED "Submitted batch job "

/* The strings borrow from the words, and are NULL for an option that was not given. */
struct sbatch_options {
	const char *output, *error, *name, *chdir, *array, *comment, *wrap, *open_mode, *clusters;
	const char *input, *dependency, *exported;
	bool hold, wait;
	bool submits_nothing; /* --test-only, --version or --usage */
};

/* True if the word after `option` is its value. */
bool sbatch_takes_value(const char *option);

/*
 * Reads the options from word number `first` on, over what `options` holds, and returns the number
 * of the word after them. Only the first component of a heterogeneous job counts.
 */
size_t sbatch_parse(struct sbatch_options *options, const struct strlist *words, size_t first);

/* The patterns of the job's logs: `*err` is "" if both streams go to one file. */
void sbatch_streams(
	const struct sbatch_options *options, bool array, const char **out, const char **err);
/* The job's name. `script` is NULL with --wrap. */
const char *sbatch_job_name(const struct sbatch_options *options, const char *script);
/* The file that the job reads, or NULL if there is none or its name is a pattern. */
const char *sbatch_input(const struct sbatch_options *options);
/* Adds the variables that --export names without a value. */
void sbatch_exported_names(const struct sbatch_options *options, struct strlist *names);
/*
 * The --export that also gives the job these "NAME=value", or NULL if none is needed. `inherited`
 * says that sbatch has them in its environment. The caller frees it.
 */
char *sbatch_export_with(
	const struct sbatch_options *options, const struct strlist *variables, bool inherited);
/* True if the job adds to its logs in place of emptying them first. */
bool sbatch_appends(const struct sbatch_options *options);
/* Refuses ~ and variables in the folders that the options name, since Slurm expands neither. */
bool sbatch_check_folders(const struct sbatch_options *options, struct error *err);

/*
 * Copies the first `count` words, which are options, but for those that would hide the job's id or
 * hold it back. Returns true if one of those was -W.
 */
bool sbatch_copy_options(struct strlist *options, const struct strlist *words, size_t count);

/* The strings are NULL for what is not to be given. */
struct sbatch_command {
	const struct strlist *options, *arguments; /* the user's */
	const struct strlist *defaults;
	const char *script, *array, *comment, *chdir, *exported;
	bool hold;
};

/* The comment, if there is one, is the first word after "sbatch". */
void sbatch_words(struct strlist *argv, const struct sbatch_command *command);

/* Reads a job's id from a line of output. The caller frees `*cluster`, which is "" without -M. */
bool sbatch_read_id(const char *line, uint32_t *number, char **cluster);
/* True if this output of --version is that of a Slurm which makes no folders for logs. */
bool sbatch_makes_no_folders(const char *version);

enum sbatch_failure {
	SBATCH_UNDECIDED, /* the job may have been queued all the same */
	SBATCH_NOT_FOUND,
	SBATCH_NO_CONTROLLER,
	SBATCH_REFUSED,
};

/* Why a run of sbatch printed no id. */
enum sbatch_failure sbatch_failure(struct process_result *result);
