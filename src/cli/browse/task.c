/* Tasks and their queues. */
#include "ccsync/cli/browse/task.h"

#include <stdlib.h>

struct browse_task *task_new(enum task_kind kind, enum side side, const char *path)
{
	struct browse_task *task = xcalloc(1, sizeof(*task));

	task->kind = kind;
	task->side = side;
	task->path = path != NULL ? xstrdup(path) : NULL;
	return task;
}

void task_free(struct browse_task *task)
{
	if (task == NULL)
		return;
	free(task->path);
	free(task->other);
	free(task->focus);
	strlist_free(&task->paths);
	remote_edit_free(&task->edit);
	free(task->summary);
	listing_free(&task->entries);
	listing_free(&task->counterparts);
	buf_free(&task->data);
	differences_free(&task->differences);
	free(task);
}

bool task_needs_remote(const struct browse_task *task)
{
	return task->side == SIDE_REMOTE || task->kind == TASK_COPY;
}

void task_queue_add(struct task_queue *queue, struct browse_task *task)
{
	task->next = NULL;
	if (queue->first == NULL)
		queue->first = task;
	else
		queue->last->next = task;
	queue->last = task;
}

struct browse_task *task_queue_take(struct task_queue *queue)
{
	struct browse_task *task = queue->first;

	if (task != NULL)
		queue->first = task->next;
	return task;
}

void task_queue_free(struct task_queue *queue)
{
	while (queue->first != NULL)
		task_free(task_queue_take(queue));
}
