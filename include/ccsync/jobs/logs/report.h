/* What became of one job whose logs were asked for. */
#pragma once

#include "ccsync/jobs/logs/folder.h"

enum hook_outcome { HOOK_NOT_RUN, HOOK_SUCCEEDED, HOOK_WENT_WRONG };

struct job_report {
	struct job_id id;
	char *name;
	struct short_text state; /* "" if Slurm has said nothing of it */
	int exit_code;           /* or -1 */
	bool ended, succeeded;
	bool final;                 /* it has ended, and all that there is of its logs is here */
	char *folder;               /* absolute */
	struct strlist logs, shown; /* absolute, and as the user would type them */
	enum hook_outcome hook;
	bool failed;
	struct error problem; /* if `failed` */
};

/* How much it matters that a job has no log to give. */
enum report_need { REPORT_IF_ANY, REPORT_NEEDS_A_LOG };

/* Fills in all but `hook`, after gather_run. What is no failure it says in a note. */
void report_make(struct job_report *report, const struct cluster *cluster,
	const struct log_folder *shelf, const struct job *job, enum report_need need);
void report_free(struct job_report *report);

/* Adds the paths of the copies that exist of one task's logs, or of all. */
void report_copies(const struct log_folder *shelf, const struct job *job, uint32_t index,
	struct strlist *paths);

/* Sets the ERROR_JOB for a job that was waited for in vain. Returns false. */
bool report_unsuccessful(const struct job_report *report, struct error *err);
