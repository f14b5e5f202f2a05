/* The setting `build`: a line of shell that runs on the cluster before a job is submitted. */
#pragma once

#include "ccsync/jobs/cluster.h"

/* Refuses an account that has no shell. */
bool build_check_access(const struct cluster *cluster, struct error *err);
/* Runs it in `folder`, with no input, and fails if it does. Free the remote's trees first. */
bool build_run(const struct cluster *cluster, const char *folder, struct error *err);
