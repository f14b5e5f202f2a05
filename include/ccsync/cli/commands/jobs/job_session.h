/* What the commands on jobs share: finding each job's remote, and printing what is fetched. */
#pragma once

#include "ccsync/cli/json.h"
#include "ccsync/cli/session.h"
#include "ccsync/jobs/logs/wait.h"

/* Works on the jobs of one remote, and returns an exit status. */
typedef int job_work(struct cluster *cluster, struct job_ids *ids, void *context);

/*
 * Reads the operands as job ids, and calls `work` for each remote that has some: the one that -R
 * names, the one that a job was submitted to, or the default. With no ids, it is called once.
 */
int job_session_each(const struct invocation *call, job_work *work, void *context);

/* Prints the list as JSON, unless an error is all that there is, and releases it. Returns `status`.
 */
int job_session_finish(int status, json_t *jobs);

/* Of two exit statuses, the one that says more. */
int job_session_worse(int a, int b);

/* Runs collect_run with all but the callbacks from `options`, prints, and appends to `json`. */
int job_session_collect(struct cluster *cluster, struct collect_options options, json_t *json);

/* A number, or null for one that is not above `none`. */
json_t *job_session_number(int64_t number, int64_t none);
/* A string, or null for the empty one. */
json_t *job_session_text(const char *text);
