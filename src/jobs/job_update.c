/*
 * Merges three sources on a job. The controller is right but forgets, task by task. Accounting is
 * late at the start and early at the end, or absent. The record holds what was seen before.
 */
#include "jobs/job_update.h"

#include <stdlib.h>
#include <string.h>

/* How long accounting gets to report a task that the controller has dropped. */
enum { GRACE_STALE_SECONDS = 60, GRACE_DOWN_SECONDS = 600 };

/* The most trusted first. */
enum source { FROM_QUEUE, FROM_QUEUE_RANGE, FROM_ACCOUNTING, FROM_ACCOUNTING_RANGE, FROM_RECORD };

/* A task as one source has it. */
struct version {
	struct job_task task;
	enum source source;
};

struct merge {
	struct job *job;
	enum slurm_reply queue, accounting;
	struct {
		struct version *items;
		size_t count, capacity;
	} versions;
	struct tasks cancelled; /* by ccsync */
	size_t queue_rows, accounting_rows;
	bool live;       /* the controller has a task that is not final */
	bool unresolved; /* it has dropped a task that nobody has seen end */
};

static void set_text(struct job *job, const char **field, const char *text)
{
	if (text[0] != '\0' && strcmp(*field, text) != 0)
		*field = job_copy_text(job, text);
}

/* Slurm reuses ids, but a job that is requeued keeps its folder and its kind. */
static bool is_reused_id(const struct job *job, const struct slurm_row *row)
{
	if (job->tasks.count == 0 || job->tasks.items[0].submitted == 0 || row->folder[0] == '\0')
		return false;
	return row->task.submitted > job->tasks.items[0].submitted &&
		(row->id.kind != job->kind || strcmp(row->folder, job->folder) != 0);
}

static void copy_row_fields(struct job *job, const struct slurm_row *row)
{
	if (is_reused_id(job, row)) {
		job->tasks.count = job->logs.count = 0;
		job->first_name = job->submit_line = job->patterns[0] = job->patterns[1] = "";
		job->naming = JOB_NAMING_NONE;
		job->hook = JOB_HOOK_DUE;
		job->submitted = 0;
		job_parts_free(&job->parts);
		job->appends = job->has_all_tasks = job->fetched = false;
	}
	if (row->id.kind != job->kind)
		job->tasks.count = 0;
	job->kind = row->id.kind;
	/* For its first seconds, accounting has only a placeholder with no folder. */
	if (row->folder[0] == '\0' || (job->kind == JOB_HETEROGENEOUS && row->id.index != 0))
		return;
	set_text(job, &job->name, row->name);
	set_text(job, &job->command, row->command);
	job->parts.dependency =
		row->dependency[0] != '\0' ? job_copy_text(job, row->dependency) : NULL;
	set_text(job, &job->user, row->user);
	set_text(job, &job->folder, row->folder);
	set_text(job, &job->submit_line, row->submit_line);
	if (job->first_name[0] == '\0')
		job->first_name = job->name;
	job->interactive = row->interactive;
	if (row->out[0] != '\0') {
		job->naming = JOB_NAMING_KNOWN;
		set_text(job, &job->patterns[JOB_STREAM_OUT], row->out);
		set_text(job, &job->patterns[JOB_STREAM_ERR], row->err);
		if (row->err[0] == '\0')
			job->patterns[JOB_STREAM_ERR] = "";
	}
}

static void add_row(struct merge *m, const struct slurm_row *row, enum source source)
{
	struct tasks range = {0};

	if (row->range == NULL)
		*ARRAY_PUSH(&m->versions) = (struct version){.task = row->task, .source = source};
	else if (m->versions.count < 2 * (size_t)TASKS_MAX)
		(void)tasks_add_range(&range, &row->task, row->range);
	for (size_t i = 0; i < range.count; i++)
		*ARRAY_PUSH(&m->versions) =
			(struct version){.task = range.items[i], .source = source + 1};
	free(range.items);
}

static size_t add_rows(struct merge *m, const struct slurm_rows *rows, enum source source)
{
	struct job *job = m->job;
	size_t count = 0;

	for (size_t i = 0; i < rows->count; i++) {
		const struct slurm_row *row = &rows->items[i];

		/* Just after a submission, accounting may still show an older job with this id. */
		if (row->id.number != job->number ||
			(source == FROM_ACCOUNTING && row->task.submitted < job->submitted))
			continue;
		if (source == FROM_QUEUE || m->queue_rows == 0)
			copy_row_fields(job, row);
		if (row->id.kind == job->kind)
			add_row(m, row, source);
		count++;
	}
	return count;
}

static int compare_versions(const void *left, const void *right)
{
	const struct version *a = left, *b = right;

	if (a->task.index != b->task.index)
		return a->task.index < b->task.index ? -1 : 1;
	return (int)a->source - (int)b->source;
}

static void note_requeue(struct job *job, uint32_t index)
{
	job->fetched = false;
	job->hook = JOB_HOOK_DUE;
	job->parts.cancelled = job->parts.logs_problem = job->parts.hook_problem = NULL;
	job->parts.searched = false;
	strlist_free(&job->parts.bad_steps);
	for (size_t i = 0; i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];

		if (log->index == index || log->index == TASK_ANY) {
			log->complete = false;
			log->requeued = true;
		}
	}
}

/* True if the recorded end may have been inferred from a missing row, and `task` tells better. */
static bool corrects(const struct job_task *task, const struct job_task *old)
{
	if (task_state(old) == TASK_STATE_UNKNOWN)
		return task_is_final(task);
	return task_state(old) == TASK_STATE_CANCELLED && !old->ran && task->ran;
}

/* `old` is the task as recorded. */
static struct job_task reconcile(
	struct job *job, const struct version *best, const struct job_task *old)
{
	struct job_task task = best->task;
	const bool requeued = task.restarts > old->restarts ||
		(old->submitted != 0 && task.submitted > old->submitted) ||
		(best->source < FROM_ACCOUNTING && task_is_final(old) && !task_is_final(&task));

	if (requeued)
		note_requeue(job, task.index);
	else if (best->source >= FROM_ACCOUNTING && task_is_final(old) && !corrects(&task, old))
		return *old;
	job->fetched = job->fetched && (old->ran || !task.ran);
	task.ran = task.ran || (old->ran && task_state(old) != TASK_STATE_UNKNOWN);
	task.restarts = MAX_OF(task.restarts, old->restarts);
	task.raw = task.raw != 0 ? task.raw : old->raw;
	return task;
}

static void assume_ended(const struct merge *m, struct job_task *task, enum task_state state)
{
	if (m->job->parts.cancelled != NULL && tasks_find(&m->cancelled, task->index) != NULL)
		state = TASK_STATE_CANCELLED;
	task->state = task_state_name(state);
	task->ran = task->ran || state == TASK_STATE_UNKNOWN;
	task->reason[0] = '\0';
}

/* The controller has dropped a task that is not known to have ended. */
static void resolve_dropped(struct merge *m, struct job_task *task, enum source source)
{
	const bool not_in_accounting = m->accounting == SLURM_REPLY_GIVEN && source == FROM_RECORD;
	/*
	 * A task that is cancelled while it waits in its array gets no row anywhere, and
	 * accounting's row for the waiting tasks may still include it.
	 */
	const bool has_no_row = (not_in_accounting && m->accounting_rows > 0) ||
		(source == FROM_ACCOUNTING_RANGE && m->queue_rows > 0);

	if (has_no_row && task_state(task) == TASK_STATE_PENDING)
		assume_ended(m, task, TASK_STATE_CANCELLED);
	else if (not_in_accounting || m->accounting == SLURM_REPLY_NEVER)
		assume_ended(m, task, TASK_STATE_UNKNOWN);
	else
		m->unresolved = true;
}

static void merge_tasks(struct merge *m)
{
	struct job *job = m->job;
	const struct version *all = m->versions.items;

	job->tasks.count = 0;
	for (size_t first = 0, last = 0; first < m->versions.count; first = ++last) {
		while (last + 1 < m->versions.count &&
			all[last + 1].task.index == all[first].task.index)
			last++;

		struct job_task task = all[first].task;
		if (last > first && all[last].source == FROM_RECORD)
			task = reconcile(job, &all[first], &all[last].task);
		if (!task_is_final(&task) && all[first].source < FROM_ACCOUNTING)
			m->live = true;
		else if (!task_is_final(&task) && m->queue == SLURM_REPLY_GIVEN)
			resolve_dropped(m, &task, all[first].source);
		if (job->tasks.count < TASKS_MAX)
			*ARRAY_PUSH(&job->tasks) = task;
	}
}

static void end_after_grace(const struct merge *m, int64_t now)
{
	struct job *job = m->job;
	const int64_t grace =
		m->accounting == SLURM_REPLY_DOWN ? GRACE_DOWN_SECONDS : GRACE_STALE_SECONDS;

	if (!m->unresolved || m->live)
		job->gone_since = 0;
	else if (job->gone_since == 0 && m->accounting != SLURM_REPLY_NOT_ASKED)
		job->gone_since = now;
	if (job->gone_since == 0 || m->accounting == SLURM_REPLY_NOT_ASKED ||
		now - grace < job->gone_since)
		return;
	for (size_t i = 0; i < job->tasks.count; i++)
		if (!task_is_final(&job->tasks.items[i]))
			assume_ended(m, &job->tasks.items[i], TASK_STATE_UNKNOWN);
}

/* True if it is known how every task ended. */
static bool is_settled(const struct job *job)
{
	for (size_t i = 0; i < job->tasks.count; i++)
		if (!task_is_final(&job->tasks.items[i]) ||
			task_state(&job->tasks.items[i]) == TASK_STATE_UNKNOWN)
			return false;
	return job->has_all_tasks;
}

bool job_update(struct job *job, const struct slurm_part *queue,
	const struct slurm_part *accounting, int64_t now)
{
	struct merge m = {.job = job, .queue = queue->reply, .accounting = accounting->reply};

	job->queue = queue->reply;
	job->first_seen = job->first_seen != 0 ? job->first_seen : now;
	m.queue_rows = add_rows(&m, &queue->rows, FROM_QUEUE);
	m.accounting_rows = add_rows(&m, &accounting->rows, FROM_ACCOUNTING);
	for (size_t i = 0; i < job->tasks.count; i++)
		*ARRAY_PUSH(&m.versions) =
			(struct version){.task = job->tasks.items[i], .source = FROM_RECORD};
	array_sort(m.versions.items, m.versions.count, sizeof(struct version), compare_versions);
	if (job->parts.cancelled != NULL)
		(void)tasks_add_range(&m.cancelled, &(struct job_task){0}, job->parts.cancelled);
	merge_tasks(&m);
	free(m.versions.items);
	if (m.queue == SLURM_REPLY_GIVEN)
		end_after_grace(&m, now);
	free(m.cancelled.items);
	if (m.queue != SLURM_REPLY_GIVEN)
		return false;
	job->forgotten = m.queue_rows == 0;
	job->has_all_tasks = job->has_all_tasks || m.accounting_rows > 0 ||
		(m.queue_rows > 0 && job->kind != JOB_ARRAY);
	return m.accounting == SLURM_REPLY_NOT_ASKED &&
		(m.unresolved || (!m.live && !is_settled(job)));
}
