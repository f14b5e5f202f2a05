/* Job ids, states and lists of array indexes, as Slurm writes them. */
#include "ccsync/jobs/task.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What slurmstepd reports in place of a signal when it cannot open the output file. */
enum { SIGNAL_NO_OUTPUT_FILE = 53 };

static bool take_number(const char **text, uint32_t *number)
{
	uint64_t value = 0;

	if (!isdigit((unsigned char)**text))
		return false;
	for (; isdigit((unsigned char)**text) && value < TASK_ANY; (*text)++)
		value = value * 10 + (uint64_t)(**text - '0');
	*number = (uint32_t)value;
	return value < TASK_ANY;
}

/* Leaves `number` as it is unless `mark` comes next. */
static bool take_marked(const char **text, char mark, uint32_t *number)
{
	if (**text != mark)
		return true;
	(*text)++;
	return take_number(text, number);
}

struct job_id job_id_whole(uint32_t number)
{
	return (struct job_id){.number = number, .index = TASK_ANY};
}

bool job_id_parse(const char *text, struct job_id *id)
{
	*id = job_id_whole(0);
	if (!take_number(&text, &id->number) || id->number == 0)
		return false;
	if (*text == '\0')
		return true;
	id->kind = *text == '+' ? JOB_HETEROGENEOUS : JOB_ARRAY;
	return take_marked(&text, *text == '+' ? '+' : '_', &id->index) && *text == '\0';
}

const char *job_id_cut_range(char *text)
{
	char *range = strstr(text, "_[");

	if (range == NULL)
		return NULL;
	*range = '\0';
	range += strlen("_[");
	range[strcspn(range, "]")] = '\0';
	return range;
}

struct short_text job_id_text(struct job_id id)
{
	struct short_text out;

	if (id.kind == JOB_SINGLE || id.index == TASK_ANY)
		(void)snprintf(out.text, sizeof(out.text), "%" PRIu32, id.number);
	else
		(void)snprintf(out.text, sizeof(out.text), "%" PRIu32 "%c%" PRIu32, id.number,
			id.kind == JOB_ARRAY ? '_' : '+', id.index);
	return out;
}

void task_set_state(struct job_task *task, const char *state)
{
	const size_t len = MIN_OF(strcspn(state, " +"), sizeof(task->state.text) - 1);

	(void)snprintf(task->state.text, sizeof(task->state.text), "%.*s", (int)len, state);
}

bool task_is(const struct job_task *task, const char *state)
{
	return strcmp(task->state.text, state) == 0;
}

bool task_is_final(const struct job_task *task)
{
	static const char *const final[] = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT",
		"OUT_OF_MEMORY", "DEADLINE", "BOOT_FAIL", "NODE_FAIL", "PREEMPTED", TASK_UNKNOWN};

	for (size_t i = 0; i < COUNT_OF(final); i++)
		if (task_is(task, final[i]))
			return true;
	return false;
}

int task_exit_code(const struct job_task *task)
{
	if (!task_is_final(task) || task_is(task, TASK_UNKNOWN))
		return -1;
	if (task_is(task, "COMPLETED"))
		return 0;
	if (task_could_not_write(task))
		return 1;
	if (task->signal != 0)
		return 128 + task->signal;
	return MAX_OF(task->exit_status, 1);
}

bool task_could_not_write(const struct job_task *task)
{
	return task->signal == SIGNAL_NO_OUTPUT_FILE;
}

static bool add_span(struct tasks *tasks, const struct job_task *model, const char **list)
{
	uint32_t first = 0, step = 1;

	if (!take_number(list, &first))
		return false;

	uint32_t last = first;
	if (!take_marked(list, '-', &last) || !take_marked(list, ':', &step) || last < first ||
		step == 0 || tasks->count + (last - first) / step >= TASKS_MAX)
		return false;
	for (uint64_t index = first; index <= last; index += step) {
		struct job_task *task = ARRAY_PUSH(tasks);

		*task = *model;
		task->index = (uint32_t)index;
	}
	return true;
}

bool tasks_add_range(struct tasks *tasks, const struct job_task *model, const char *list)
{
	uint32_t at_once = 0;

	while (add_span(tasks, model, &list)) {
		if (*list != ',')
			return take_marked(&list, '%', &at_once) && *list == '\0';
		list++;
	}
	return false;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct job_task *a = left, *b = right;

	return (a->index > b->index) - (a->index < b->index);
}

void tasks_sort(struct tasks *tasks)
{
	size_t kept = 0;

	array_sort(tasks->items, tasks->count, sizeof(struct job_task), compare_tasks);
	for (size_t i = 0; i < tasks->count; i++)
		if (kept == 0 || tasks->items[kept - 1].index != tasks->items[i].index)
			tasks->items[kept++] = tasks->items[i];
	tasks->count = kept;
}

struct job_task *tasks_find(const struct tasks *tasks, uint32_t index)
{
	const struct job_task key = {.index = index};

	if (tasks->count == 0)
		return NULL;
	return bsearch(&key, tasks->items, tasks->count, sizeof(key), compare_tasks);
}

char *tasks_range_text(const struct tasks *tasks)
{
	struct buf out = {0};

	for (size_t first = 0, last = 0; first < tasks->count; first = ++last) {
		while (last + 1 < tasks->count &&
			tasks->items[last + 1].index == tasks->items[last].index + 1)
			last++;
		buf_printf(&out, "%s%" PRIu32, first > 0 ? "," : "", tasks->items[first].index);
		if (last > first)
			buf_printf(&out, "-%" PRIu32, tasks->items[last].index);
	}
	return buf_detach(&out);
}

static void add_once(struct job_ids *ids, size_t earlier, struct job_id id)
{
	for (size_t i = 0; i < earlier; i++)
		if (ids->items[i].number == id.number && ids->items[i].index == id.index)
			return;
	*ARRAY_PUSH(ids) = id;
}

bool job_ids_add_typed(struct job_ids *ids, const char *text)
{
	char *copy = xstrdup(text);
	const char *range = job_id_cut_range(copy);
	const size_t earlier = ids->count;
	struct tasks tasks = {0};
	struct job_id id;
	const bool ok = job_id_parse(copy, &id) &&
		(range == NULL ||
			(id.kind == JOB_SINGLE && text_ends_with(text, "]") &&
				tasks_add_range(&tasks, &(struct job_task){0}, range)));

	if (ok && range == NULL)
		add_once(ids, earlier, id);
	tasks_sort(&tasks);
	for (size_t i = 0; ok && i < tasks.count; i++)
		add_once(ids, earlier, (struct job_id){id.number, tasks.items[i].index, JOB_ARRAY});
	free(tasks.items);
	free(copy);
	return ok;
}
