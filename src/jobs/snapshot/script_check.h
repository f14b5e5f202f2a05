/* The ways in which a job would leave its snapshot's code, or trip over its links. */
#pragma once

#include "ccsync/jobs/snapshot/catalog.h"
#include "ccsync/jobs/submit/submission.h"

/*
 * Refuses what is sure to, and warns of what may. `rows` are the snapshot's, and `destination` is
 * resolved. It asks the cluster only about absolute paths and Python environments.
 */
bool script_check_run(const struct submission *submission, const struct cluster *cluster,
	const struct catalog_rows *rows, const char *destination, struct error *err);
