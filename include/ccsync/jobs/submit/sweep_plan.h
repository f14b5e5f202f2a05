/* Turns a submission's --each into an array: matches its patterns, and holds it to Slurm's limit.
 */
#pragma once

#include "ccsync/jobs/submit/submission.h"

/* Refuses what cannot go with --each. Does not connect. */
bool sweep_plan_check_typed(const struct submission *submission, struct error *err);

/*
 * Before a push: refuses a pattern that will match nothing after it, and a grid that is too large.
 * The values that it finds are a forecast.
 */
bool sweep_plan_forecast(
	struct submission *submission, const struct cluster *cluster, struct error *err);

/*
 * Matches the patterns in `submission->folder`, where the job will look, and sets
 * `submission->array` by the grid and `submission->asked`. Safe to repeat.
 */
bool sweep_plan_settle(
	struct submission *submission, const struct cluster *cluster, struct error *err);
