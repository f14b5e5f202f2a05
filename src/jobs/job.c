/* A job's parts, and what they amount to. */
#include "ccsync/jobs/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { INDEX_DIGITS = 10 };

void job_init(struct job *job, uint32_t number)
{
	*job = (struct job){.number = number,
		.cluster = "",
		.name = "",
		.first_name = "",
		.user = "",
		.folder = "",
		.submit_line = "",
		.command = "",
		.patterns = {"", ""}};
}

void job_parts_free(struct job_parts *parts)
{
	strlist_free(&parts->changed);
	strlist_free(&parts->results);
	strlist_free(&parts->shared);
	strlist_free(&parts->sweep);
	strlist_free(&parts->bad_steps);
	strlist_free(&parts->words.own);
	strlist_free(&parts->words.options);
	strlist_free(&parts->words.arguments);
	strlist_free(&parts->words.variables);
	buf_free(&parts->unknown);
	*parts = (struct job_parts){0};
}

void job_free(struct job *job)
{
	job_parts_free(&job->parts);
	free(job->tasks.items);
	free(job->logs.items);
	free(job->wanted.items);
	free(job->late.items);
	buf_free(&job->stored);
	arena_free(&job->strings);
	job_init(job, job->number);
}

const char *job_copy_text(struct job *job, const char *text)
{
	return arena_copy(&job->strings, text, strlen(text));
}

const char *job_copy_part(struct job *job, const char *text)
{
	return text != NULL ? job_copy_text(job, text) : NULL;
}

bool job_wants(const struct job *job, uint32_t index)
{
	const struct job_ids *wanted = &job->wanted;

	return wanted->count > 0 &&
		(index == TASK_ANY || wanted->items[wanted->count - 1].index == TASK_ANY ||
			job_ids_have(wanted, job->number, index));
}

bool job_awaits_log(const struct job *job, uint32_t index)
{
	return index == TASK_ANY ? job->late.count > 0 : tasks_find(&job->late, index) != NULL;
}

bool job_has_run(const struct job *job)
{
	for (size_t i = 0; i < job->tasks.count; i++)
		if (job->tasks.items[i].ran)
			return true;
	return false;
}

bool job_may_be_stale(const struct job *job)
{
	return job->queue == SLURM_REPLY_DOWN || job->queue == SLURM_REPLY_NEVER;
}

bool job_is_own(const struct job *job)
{
	return job->parts.destination != NULL || job->submitted != 0 || job->inside;
}

bool job_is_unsearched(const struct job *job)
{
	return (job->parts.destination != NULL || job->submitted != 0) && !job->parts.searched;
}

static int compare_with_step(const void *index, const void *step)
{
	const unsigned long a = *(const uint32_t *)index,
			    b = strtoul(*(char *const *)step, NULL, 10);

	return (a > b) - (a < b);
}

const char *job_bad_step(const struct job *job, uint32_t *index)
{
	const struct strlist *steps = &job->parts.bad_steps;
	char *const *found = steps->count == 0 || *index == TASK_ANY
		? steps->items
		: bsearch(index, steps->items, steps->count, sizeof(char *), compare_with_step);
	char *text = NULL;

	if (steps->count == 0 || found == NULL)
		return NULL;
	*index = (uint32_t)strtoul(*found, &text, 10);
	return text;
}

static char *describe_step(const struct slurm_step *step)
{
	const struct job_task *task = &step->task;
	struct buf text = {0};

	buf_printf(&text, "%0*" PRIu32 "step %s (%s) ended as %s", INDEX_DIGITS, task->index,
		step->number, step->name, task->state.text);
	if (task_exit_code(task) == 128 + task->signal && task->signal != 0)
		buf_printf(&text, ", by signal %d", task->signal);
	else if (task->exit_status != 0)
		buf_printf(&text, ", with exit code %d", task->exit_status);
	return buf_detach(&text);
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* One step is kept for each task. */
void job_add_bad_steps(struct job *job, const struct slurm_steps *steps)
{
	struct strlist all = job->parts.bad_steps;

	for (size_t i = 0; i < steps->count; i++) {
		const struct job_task *step = &steps->items[i].task;
		const struct job_task *task = tasks_find(&job->tasks, step->index);

		/* Accounting may still show an earlier run, or an older job with this id. */
		if (task != NULL && steps->items[i].kind == job->kind &&
			task_state(task) == TASK_STATE_COMPLETED && step->started >= task->started)
			strlist_take(&all, describe_step(&steps->items[i]));
	}
	array_sort(all.items, all.count, sizeof(char *), compare_texts);
	job->parts.bad_steps = (struct strlist){0};
	for (size_t i = 0; i < all.count; i++)
		if (i == 0 || strncmp(all.items[i - 1], all.items[i], INDEX_DIGITS) != 0)
			strlist_add(&job->parts.bad_steps, all.items[i]);
	strlist_free(&all);
}

bool job_went_wrong(const struct job *job, uint32_t index)
{
	const struct job_task *task = tasks_find(&job->tasks, index);

	for (size_t i = 0; index == TASK_ANY && i < job->tasks.count; i++)
		if (task_ended_badly(&job->tasks.items[i]))
			return true;
	return (task != NULL && task_ended_badly(task)) || job_bad_step(job, &index) != NULL;
}

bool job_is_open(const struct job *job)
{
	return job->followed &&
		(!job->fetched || job->parts.results_due || job->hook == JOB_HOOK_DUE);
}

static int compare_numbers(const void *key, const void *item)
{
	const uint32_t a = *(const uint32_t *)key, b = ((const struct job *)item)->number;

	return (a > b) - (a < b);
}

static int compare_jobs(const void *left, const void *right)
{
	return compare_numbers(&((const struct job *)left)->number, right);
}

struct job *job_list_find(const struct job_list *jobs, uint32_t number)
{
	if (jobs->count == 0)
		return NULL;
	return bsearch(&number, jobs->items, jobs->count, sizeof(struct job), compare_numbers);
}

void job_list_sort(struct job_list *jobs)
{
	array_sort(jobs->items, jobs->count, sizeof(struct job), compare_jobs);
}

void job_list_free(struct job_list *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		job_free(&jobs->items[i]);
	free(jobs->items);
	*jobs = (struct job_list){0};
}

/* Later ones tell more about the job as a whole. */
enum weight {
	WEIGHT_COMPLETED,
	WEIGHT_UNKNOWN,
	WEIGHT_CANCELLED,
	WEIGHT_FAILED,
	WEIGHT_STUCK,
	WEIGHT_WAITING,
	WEIGHT_RUNNING
};

static enum weight weigh(const struct job_task *task)
{
	switch (task_state(task)) {
	case TASK_STATE_RUNNING:
		return WEIGHT_RUNNING;
	case TASK_STATE_OTHER:
	case TASK_STATE_PENDING:
	case TASK_STATE_CONFIGURING:
		return task_is_stuck(task) ? WEIGHT_STUCK : WEIGHT_WAITING;
	case TASK_STATE_COMPLETED:
		return WEIGHT_COMPLETED;
	case TASK_STATE_UNKNOWN:
		return WEIGHT_UNKNOWN;
	case TASK_STATE_CANCELLED:
		return WEIGHT_CANCELLED;
	case TASK_STATE_FAILED:
	case TASK_STATE_ABORTED:
		break;
	}
	return WEIGHT_FAILED;
}

struct job_status job_status(const struct job *job, uint32_t index)
{
	struct job_status status = {.task = tasks_find(&job->tasks, index)};

	for (size_t i = 0; index == TASK_ANY && i < job->tasks.count; i++)
		if (i == 0 || weigh(&job->tasks.items[i]) > weigh(status.task))
			status.task = &job->tasks.items[i];
	if (status.task != NULL && job->queue == SLURM_REPLY_GIVEN) {
		status.ended = task_is_final(status.task);
		status.succeeded = weigh(status.task) == WEIGHT_COMPLETED;
		status.stuck = weigh(status.task) == WEIGHT_STUCK;
	}
	return status;
}
