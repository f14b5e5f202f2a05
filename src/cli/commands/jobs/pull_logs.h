/* The part of pull-logs that submit --wait shares. */
#pragma once

#include "ccsync/ops/logs.h"
#include "cli/json.h"

/* Runs logs_pull, prints its results and appends them to `json`. Returns the exit status. */
int pull_logs_run(struct cluster *cluster, struct logs_options options, json_t *json);
