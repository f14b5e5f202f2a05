/* What the commands on jobs share: finding each job's remote, and their JSON. */
#pragma once

#include "ccsync/jobs/cluster.h"
#include "cli/command.h"
#include "cli/json.h"

/* Works on the jobs of one remote, and returns an exit status. */
typedef int job_session_work(struct cluster *cluster, struct job_ids *ids, void *context);

/*
 * Reads the operands as job ids, and calls `work` for each remote that has some: the one that -R
 * names, the one that a job was submitted to, or the default. With no ids, it is called once.
 */
int job_session_each(const struct invocation *call, job_session_work *work, void *context);
/* The same, but if there is no connection, `offline` follows the error, with no remote to use. */
int job_session_each_or(const struct invocation *call, job_session_work *work,
	job_session_work *offline, void *context);

/* Prints the list as JSON, unless there is only an error, and releases it. Returns `status`. */
int job_session_finish(int status, json_t *jobs);

/* Of two exit statuses, the one that says more. */
int job_session_worse(int a, int b);

/* A number, or null for one that is not above `none`. */
json_t *job_session_number(int64_t number, int64_t none);
/* A string, or null for the empty one. */
json_t *job_session_text(const char *text);
