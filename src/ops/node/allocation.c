/* From a typed id to one task, and whether it is on a node. */
#include "ccsync/ops/node/allocation.h"

#include <stdio.h>
#include <stdlib.h>

#include "ccsync/base/suggest.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/jobs/slurm/srun.h"
#include "ccsync/jobs/typed_ids.h"

bool allocation_select(struct allocation *allocation, struct session *session, const char *remote,
	const char *typed, struct error *err)
{
	const char *chosen = remote;

	*allocation = (struct allocation){0};
	return session_select(session, remote, SESSION_ANY_HOST, err) &&
		typed_ids_read_one(&session->project, typed, &chosen, &allocation->id, err) &&
		(chosen == remote ||
			project_destination(
				&session->project, chosen, true, &session->destination, err));
}

/* A heterogeneous job stands for its first component. */
static bool choose_task(const struct job *job, struct job_id *id, struct error *err)
{
	const struct job_id whole = *id;
	size_t running = 0;

	if (whole.index != TASK_ANY || job->kind == JOB_SINGLE)
		return true;
	for (size_t i = 0; i < job->tasks.count; i++)
		if (task_state(&job->tasks.items[i]) == TASK_STATE_RUNNING && running++ == 0)
			*id = (struct job_id){.number = job->number,
				.index = job->tasks.items[i].index,
				.kind = job->kind};
	if (running <= 1 || job->kind != JOB_ARRAY)
		return true;
	(void)error_set(err, ERROR_USAGE, NULL, "job %s has %zu tasks that are running",
		job_id_text(whole).text, running);
	return error_hint(err, "name one of them, such as %s", job_id_text(*id).text);
}

static enum allocation_state state_of(const struct job *job, struct job_status status)
{
	if (job->queue == SLURM_REPLY_DOWN)
		return ALLOCATION_NO_ANSWER;
	if (job->queue != SLURM_REPLY_GIVEN || status.task == NULL)
		return ALLOCATION_UNKNOWN;
	if (status.ended || status.stuck || job->forgotten || task_is(status.task, "COMPLETING"))
		return ALLOCATION_OVER;
	return task_state(status.task) == TASK_STATE_RUNNING ? ALLOCATION_RUNNING
							     : ALLOCATION_WAITING;
}

static void explain(struct allocation *allocation, const struct session *session)
{
	const struct job_task *task = &allocation->task;
	const struct short_text id = job_id_text(allocation->id);
	char *words = xasprintf("jobs %s", id.text), *line = session_command(session, words, NULL);
	const bool has_reason = task_is_queued(task) && task->reason[0] != '\0';

	(void)error_set(&allocation->why, ERROR_FAILED, NULL,
		"job %s is not running: it is %s%s%s%s", id.text, task->state.text,
		has_reason ? " (" : "", has_reason ? task->reason : "", has_reason ? ")" : "");
	(void)suggest_command(&allocation->why, "to see more of it", line);
	free(line);
	free(words);
}

bool allocation_update(
	struct allocation *allocation, const struct session *session, struct error *err)
{
	struct job_list jobs = {0};
	struct cluster cluster;

	cluster_open(&cluster, &session->project, session->destination, session->remote);

	bool ok = refresh_ids(&cluster, &allocation->id, 1, &jobs, NULL, err);
	const struct job *job = job_list_find(&jobs, allocation->id.number);
	ok = ok && choose_task(job, &allocation->id, err);
	if (ok) {
		const struct job_status status = job_status(job, allocation->id.index);

		allocation->state = state_of(job, status);
		(void)snprintf(
			allocation->cluster, sizeof(allocation->cluster), "%s", job->cluster);
		if (status.task != NULL && allocation->state >= ALLOCATION_WAITING) {
			allocation->task = *status.task;
			explain(allocation, session);
		} else {
			(void)refresh_unknown_error(
				&cluster, job, allocation->id, &allocation->why);
		}
	}
	job_list_free(&jobs);
	cluster_close(&cluster);
	/* What follows may last for hours, and sessions may be few. */
	remote_release_channels(session->remote);
	return ok;
}

bool allocation_command(struct allocation *allocation, const struct session *session,
	const char *const *program, bool terminal, struct strlist *argv, struct error *err)
{
	if (!allocation_update(allocation, session, err))
		return false;
	if (allocation->state != ALLOCATION_RUNNING) {
		*err = allocation->why;
		return false;
	}
	srun_add_words(argv, allocation->cluster, &allocation->task);
	srun_add_program(argv, program, terminal);
	return true;
}
