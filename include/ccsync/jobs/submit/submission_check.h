/* Checking a submission against the cluster, before sbatch gets it. */
#pragma once

#include "ccsync/jobs/submit/submission.h"

/* Refuses, before a push, wrong default options and a sweep that cannot run. */
bool submission_check_early(
	struct submission *submission, const struct cluster *cluster, struct error *err);

/*
 * Sets `text` and `asked` alone, for the rules of a snapshot: `text` then also has the paths and
 * the words of a command. With `from_laptop`, the laptop's script is read if it has one.
 */
bool submission_check_preview(struct submission *submission, const struct cluster *cluster,
	bool from_laptop, struct error *err);

/*
 * Reads the cluster's copy of the script, refuses what would fail, warns of what might, and makes
 * the folders that the job will write in. Safe to repeat.
 */
bool submission_check(
	struct submission *submission, const struct cluster *cluster, struct error *err);
