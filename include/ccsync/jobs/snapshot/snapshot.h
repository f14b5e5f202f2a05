/*
 * A snapshot is a folder on the cluster with the project as the laptop had it. Its files are
 * read-only and share their inodes with other snapshots, never with the destination. What only the
 * destination has is reached through links.
 */
#pragma once

#include "ccsync/jobs/snapshot/fill.h"
#include "ccsync/jobs/submit/submission.h"
#include "ccsync/sync/project_files.h"

/*
 * Makes one for a submission whose script has been read, unless the job would escape from it. The
 * caller frees `*folder`, which is set as soon as it has a name, and so also after some failures.
 */
bool snapshot_make(const struct cluster *cluster, const struct submission *submission,
	struct project_files *files, struct meter meter, char **folder, struct error *err);

/* Makes slurm-runs/NUMBER in the destination lead to the folder. */
bool snapshot_link_job(
	const struct cluster *cluster, const char *snapshot, uint32_t number, struct error *err);

/*
 * If one of the project's snapshots holds the absolute path, sets the job's parts to say that it
 * runs there, and returns true. It does not connect.
 */
bool snapshot_mark_job(const struct cluster *cluster, const char *path, struct job *job);
