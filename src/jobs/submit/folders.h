/* The folders that a job writes in. Paths are absolute or relative to the home folder. */
#pragma once

#include "ccsync/jobs/cluster.h"
#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/storage/probe.h"

/* As much of a log's folder as has a known name. The caller frees it. */
char *folders_of_log(const struct job *job, const struct job_task *task, enum job_stream stream);
/* A node has its own of some folders, which the login node cannot prepare. */
bool folders_is_on_the_node(const char *path);

/* Refuses logs whose very names Slurm will fail on. `job->folder` must be resolved. */
bool folders_check_names(const struct cluster *cluster, const struct job *job, struct error *err);

/* Each adds the paths to probe. Of the logs' folders, as much as has a known name. */
void folders_of_logs(struct strlist *paths, const struct job *job);
void folders_of_script(struct strlist *paths, const struct batch_script *script, const char *work);

/*
 * Makes those that the probes found missing, in one batch. The job cannot start without the first
 * `needed` of them; any other that cannot be made is only a warning.
 */
bool folders_make(const struct cluster *cluster, const struct probe *probes, size_t count,
	size_t needed, struct error *err);

/* Probes and makes the folders of a job's logs. */
bool folders_make_for_logs(const struct cluster *cluster, const struct job *job, struct error *err);
