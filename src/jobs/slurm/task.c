/* States and lists of array indexes, as Slurm writes them. */
#include "ccsync/jobs/slurm/task.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/jobs/slurm/figures.h"

/* What slurmstepd reports in place of a signal when it cannot open the output file. */
enum { SIGNAL_NO_OUTPUT_FILE = 53 };
/* Higher numbers are markers too, such as the 125 of OUT_OF_MEMORY. */
enum { SIGNAL_MAX = 64 };

#define REASON_STUCK "DependencyNeverSatisfied"

static const struct {
	const char *name;
	enum task_state state;
} states[] = {
	{"COMPLETED", TASK_STATE_COMPLETED},
	{"PENDING", TASK_STATE_PENDING},
	{"RUNNING", TASK_STATE_RUNNING},
	{"FAILED", TASK_STATE_FAILED},
	{"CANCELLED", TASK_STATE_CANCELLED},
	{"CONFIGURING", TASK_STATE_CONFIGURING},
	{"TIMEOUT", TASK_STATE_ABORTED},
	{"OUT_OF_MEMORY", TASK_STATE_ABORTED},
	{"DEADLINE", TASK_STATE_ABORTED},
	{"BOOT_FAIL", TASK_STATE_ABORTED},
	{"NODE_FAIL", TASK_STATE_ABORTED},
	{"PREEMPTED", TASK_STATE_ABORTED},
	{TASK_UNKNOWN, TASK_STATE_UNKNOWN},
};

enum task_state task_state(const struct job_task *task)
{
	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (task_is(task, states[i].name))
			return states[i].state;
	return TASK_STATE_OTHER;
}

struct short_text task_state_name(enum task_state state)
{
	struct short_text name = {""};

	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (states[i].state == state)
			(void)snprintf(name.text, sizeof(name.text), "%s", states[i].name);
	return name;
}

const char *task_final_state_for(const char *word)
{
	char name[sizeof(struct short_text)];

	(void)snprintf(name, sizeof(name), "%s",
		strcasecmp(word, "oom") == 0                ? "OUT_OF_MEMORY"
			: strcasecmp(word, "canceled") == 0 ? "CANCELLED"
							    : word);
	for (char *dash = name; (dash = strchr(dash, '-')) != NULL;)
		*dash = '_';
	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (states[i].state >= TASK_STATE_COMPLETED &&
			strcasecmp(states[i].name, name) == 0)
			return states[i].name;
	return NULL;
}

void task_set_state(struct job_task *task, const char *name)
{
	const size_t len = MIN_OF(strcspn(name, " +"), sizeof(task->state.text) - 1);

	(void)snprintf(task->state.text, sizeof(task->state.text), "%.*s", (int)len, name);
}

bool task_is(const struct job_task *task, const char *name)
{
	return strcmp(task->state.text, name) == 0;
}

bool task_is_queued(const struct job_task *task)
{
	return task_state(task) == TASK_STATE_PENDING ||
		text_starts_with(task->state.text, "REQUEUE") || task_is(task, "SPECIAL_EXIT") ||
		task_is(task, "RESV_DEL_HOLD");
}

bool task_is_yet_to_start(const struct job_task *task)
{
	const enum task_state state = task_state(task);

	return state == TASK_STATE_PENDING || state == TASK_STATE_CONFIGURING ||
		(state == TASK_STATE_RUNNING && strcmp(task->reason, "Prolog") == 0);
}

bool task_is_stuck(const struct job_task *task)
{
	return strcmp(task->reason, REASON_STUCK) == 0 && !task_is_final(task);
}

bool task_is_stalled(const struct job_task *task)
{
	static const char *const reasons[] = {"JobHeld*", "JobHoldMaxRequeue", "*requeued?*held*",
		REASON_STUCK, "BadConstraints", "InvalidAccount", "InvalidQOS", "AccountNotAllowed",
		"QOSNotAllowed", "PartitionConfig", "PartitionNodeLimit", "PartitionTimeLimit",
		"QOSMin*", "*Max*PerJob*", "*Max*PerNode*"};
	bool found = task_is(task, "REQUEUE_HOLD") || task_is(task, "SPECIAL_EXIT") ||
		task_is(task, "RESV_DEL_HOLD");

	for (size_t i = 0; !found && task_is_queued(task) && i < COUNT_OF(reasons); i++)
		found = fnmatch(reasons[i], task->reason, 0) == 0;
	return found;
}

void task_set_stuck(struct job_task *task)
{
	(void)snprintf(task->reason, sizeof(task->reason), "%s", REASON_STUCK);
}

bool task_is_final(const struct job_task *task)
{
	return task_state(task) >= TASK_STATE_COMPLETED;
}

bool task_ended_badly(const struct job_task *task)
{
	return task_state(task) > TASK_STATE_COMPLETED;
}

int task_exit_code(const struct job_task *task)
{
	if (!task_is_final(task) || task_state(task) == TASK_STATE_UNKNOWN)
		return -1;
	if (task_state(task) == TASK_STATE_COMPLETED)
		return 0;
	if (task_could_not_write(task))
		return 1;
	if (task->signal != 0 && task->signal <= SIGNAL_MAX)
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

	if (!figures_take_number(list, &first))
		return false;

	uint32_t last = first;
	if (!figures_take_marked(list, '-', &last) || !figures_take_marked(list, ':', &step) ||
		last < first || step == 0 || tasks->count + (last - first) / step >= TASKS_MAX)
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
			return figures_take_marked(&list, '%', &at_once) && *list == '\0';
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

void tasks_count_states(const struct tasks *tasks, struct task_state_counts *counts)
{
	for (size_t i = 0; i < tasks->count; i++) {
		const struct job_task *task = &tasks->items[i];
		size_t at = 0;

		while (at < counts->count && !task_is(task, counts->items[at].state.text))
			at++;
		if (at == counts->count)
			ARRAY_PUSH(counts)->state = task->state;
		counts->items[at].count++;
	}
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
