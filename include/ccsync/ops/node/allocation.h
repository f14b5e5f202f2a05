/* Where a job is running, for the commands that work on its node. */
#pragma once

#include "ccsync/jobs/slurm/job_id.h"
#include "ccsync/ops/session.h"

enum allocation_state {
	ALLOCATION_NO_ANSWER, /* the controller is down */
	ALLOCATION_UNKNOWN,   /* Slurm knows no such job, or there is no Slurm */
	ALLOCATION_WAITING,
	ALLOCATION_RUNNING,
	ALLOCATION_OVER,
};

struct allocation {
	struct job_id id;
	enum allocation_state state;
	struct job_task task;
	char cluster[TASK_TEXT_MAX]; /* for -M, or "" */
	struct error why;            /* unless it is running: the error that says so */
};

/*
 * Selects the session's destination, which is the job's own unless `remote` names one, and reads
 * the typed id. Does not connect. Close the session even after a failure.
 */
bool allocation_select(struct allocation *allocation, struct session *session, const char *remote,
	const char *typed, struct error *err);
/*
 * Asks Slurm. An array's id becomes that of its one running task. Fails if several run, or if the
 * connection does.
 */
bool allocation_update(
	struct allocation *allocation, const struct session *session, struct error *err);
/* Adds a command line that runs `program`, or a shell for NULL, in the job. Fails unless it runs.
 */
bool allocation_command(struct allocation *allocation, const struct session *session,
	const char *const *program, bool terminal, struct strlist *argv, struct error *err);
