/* When the project's jobs may have been running, as far as the ledger knows. */
#pragma once

#include "ccsync/config/project.h"
#include "ccsync/sync/retention.h"

/* Adds one span for each of the project's jobs on that remote. It does not connect. */
void run_times_list(
	const struct project *project, const char *remote, struct retention_jobs *spans);
