/* What a job wrote. That of a snapshot job goes beside its logs, and the rest into the project. */
#pragma once

#include "ccsync/jobs/cluster.h"
#include "ccsync/ops/pull.h"

/*
 * Pulls the paths that --pull and the setting `results` name; none need exist. `*count` gets the
 * number of files that arrived. A conflict is an ERROR_CONFLICT.
 */
bool job_results_fetch(struct cluster *cluster, const struct job *job, struct meter meter,
	size_t *count, struct error *err);

/* `pull --job`: as pull_run, for the files that the job wrote; within `options->paths`, if any. */
bool job_results_pull(const struct session *session, struct job_id id,
	const struct sync_options *options, struct sync_result *result);

/* If a plain pull failed for a missing path, adds `pull --job` of a recent snapshot job to its
 * hint. */
void job_results_hint_snapshot(
	const struct session *session, const struct strlist *paths, struct sync_result *result);
