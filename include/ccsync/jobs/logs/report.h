/* What became of one job whose logs were asked for. */
#pragma once

#include "ccsync/jobs/logs/folder.h"

enum log_report_hook { LOG_REPORT_HOOK_NOT_RUN, LOG_REPORT_HOOK_SUCCEEDED, LOG_REPORT_HOOK_FAILED };

struct log_report {
	struct job_id id;
	char *name;
	struct short_text state; /* "" if Slurm has said nothing of it */
	int exit_code;           /* or -1 */
	bool ended, succeeded;
	char *bad_step; /* as job_bad_step gives it, if it succeeded all the same; or NULL */
	bool final;     /* it has ended, and all that there is of its logs is here */
	bool has_steps; /* it has results to fetch or report, or its post-job hook is due */
	char *folder;   /* absolute */
	struct strlist logs, shown; /* absolute, and as the user would type them */
	enum log_report_hook hook;
	bool failed;
	struct error problem; /* if `failed` */
};

struct log_reports {
	struct log_report *items;
	size_t count, capacity;
};

/*
 * Fills in all but `id`, which the caller has set, and `hook`, after log_fetch_run. With
 * `needs_log`, a job that has no log has failed. What is no failure is said in a note.
 */
void log_report_make(struct log_report *report, const struct cluster *cluster,
	const struct log_folder *folder, const struct job *job, bool needs_log);
void log_report_free(struct log_report *report);

/* Adds the paths of the copies that exist of one task's logs, or of all. */
void log_report_list_copies(const struct log_folder *folder, const struct job *job, uint32_t index,
	struct strlist *paths);

/* Sets the ERROR_JOB for a job that was waited for and did not succeed. Returns false. */
bool log_report_unsuccessful(const struct log_report *report, struct error *err);
