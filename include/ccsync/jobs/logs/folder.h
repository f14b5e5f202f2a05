/* Where fetched logs are kept: slurm-logs/REMOTE/JOBID/, or a folder that the user names. */
#pragma once

#include "ccsync/jobs/cluster.h"

struct log_folder {
	char *top;   /* absolute: slurm-logs/REMOTE, or the user's folder */
	char *shown; /* the same, as seen from the current folder */
	char *usual; /* absolute: slurm-logs/REMOTE, whichever is in use */
	bool flat;   /* the user's folder, with none below it */
	bool shared; /* several jobs use it, so that a name without an id gets one */
};

/* `named` is the user's folder, or NULL. Creates nothing. */
bool log_folder_open(struct log_folder *folder, const struct cluster *cluster, const char *named,
	bool several_jobs, struct error *err);
void log_folder_close(struct log_folder *folder);

/* All three are absolute, and the caller frees them. The last is as if no folder was named. */
char *log_folder_of_job(const struct log_folder *folder, const struct job *job);
char *log_folder_path(
	const struct log_folder *folder, const struct job *job, const struct job_log *log);
char *log_folder_usual_path(
	const struct log_folder *folder, const struct job *job, const struct job_log *log);
/* One of log_folder_path's results, as the user would type it. */
char *log_folder_shown(const struct log_folder *folder, const char *path);

/* Keeps push from sending back the copies that were just put into a folder of the project. */
bool log_folder_mark_results(const struct log_folder *folder, const struct project *project,
	const struct job_list *jobs, struct error *err);

/* Makes the job's folder, hidden from git and from push. Refuses one in .git or .ccsync. */
bool log_folder_prepare(const struct log_folder *folder, const struct job *job, struct error *err);
