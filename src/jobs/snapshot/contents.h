/* What a new snapshot holds: the project, and what it takes from the destination. Pure. */
#pragma once

#include "ccsync/jobs/snapshot/catalog.h"
#include "ccsync/jobs/submit/submission.h"
#include "ccsync/sync/project_files.h"

/* The paths of the project that a job uses. */
struct contents_uses {
	struct strlist named;   /* in its script and its arguments; globs too */
	struct strlist written; /* by its redirections, and by Slurm */
	struct strlist results; /* each up to the first name that has a wildcard */
	bool builds;            /* the setting `build` runs in the snapshot first */
	bool makes;             /* that, or the script runs make */
};

/* A path of the script as one of the project; it starts with ".." if it leads out. Or NULL. */
char *contents_project_path(
	const struct submission *submission, const struct project *project, const char *word);
/* Adds each word of the script and of every task's arguments that could be a path. */
void contents_words(const struct submission *submission, struct strlist *words);
void contents_uses_read(struct contents_uses *uses, const struct submission *submission,
	const struct cluster *cluster);
void contents_uses_free(struct contents_uses *uses);
/* True if the job needs a copy of this file that it can write to. */
bool contents_uses_write(const struct contents_uses *uses, const char *path);

/* Adds the destination's folders whose entries matter, and those that may be links to folders. */
void contents_folders(const struct project_files *files, const struct contents_uses *uses,
	struct strlist *folders, struct strlist *follow);
/* Adds the names that a scan of them is to pass over, beside .git and .ccsync. */
void contents_filter(struct filter *filter);

struct contents_input {
	const struct project_files *files;
	const struct contents_uses *uses;
	const struct listing *found; /* in those folders; it may lack what the project has */
	const char *destination;     /* resolved */
	const char *store;           /* the folder that holds the snapshots; resolved */
};

/* The rows borrow from the input too. Of a file, a stamp has the size and mode that it is to get.
 */
struct contents {
	struct catalog_rows rows; /* sorted */
	struct listing pulled;    /* the pulled files and folders that are copied from the laptop */
	struct strlist
		left_out; /* the destination's own files that are neither copied nor linked */
	struct arena strings;
};

void contents_choose(struct contents *contents, const struct contents_input *input);
void contents_free(struct contents *contents);
