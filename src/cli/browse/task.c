/* Tasks, their queues, and carrying one out with the same engine as the commands. */
#include "cli/browse/task.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/files/list.h"
#include "ccsync/files/mkdir.h"
#include "ccsync/files/move.h"
#include "ccsync/files/remove.h"
#include "ccsync/files/view.h"
#include "ccsync/ops/files.h"
#include "ccsync/ops/push.h"
#include "ccsync/os/userdirs.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/sync/trash.h"
#include "cli/commands/files/copy_summary.h"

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

struct task_run {
	struct browse_task *task;
	const struct endpoint *endpoint;
	struct location location; /* the task's path, on its side */
	struct meter meter;
};

static bool list(struct remote *remote, void *context, struct error *err)
{
	const struct task_run *run = context;
	struct browse_task *task = run->task;
	struct error ignored; /* With no such folder here, all that is there is only there. */

	(void)remote;
	listing_free(&task->entries);
	if (!view_list(&run->location, &task->entries, err))
		return false;
	if (task->other != NULL)
		(void)list_entries(
			&(struct location){NULL, task->other}, &task->counterparts, &ignored);
	return true;
}

static bool read_range(struct remote *remote, void *context, struct error *err)
{
	const struct task_run *run = context;
	struct browse_task *task = run->task;

	(void)remote;
	return view_read(&run->location, task->range.offset, task->range.length, &task->data,
		&task->size, err);
}

static bool fetch_for_edit(struct remote *remote, void *context, struct error *err)
{
	const struct task_run *run = context;

	(void)remote;
	return remote_edit_begin(&run->task->edit, &run->location, err);
}

static bool save_edit(struct remote *remote, void *context, struct error *err)
{
	const struct task_run *run = context;
	struct browse_task *task = run->task;
	bool changed = false;

	(void)remote;
	if (!remote_edit_finish(&task->edit, &run->location, task->project, &changed, err))
		return false;
	task->summary = xasprintf(changed ? "saved %s" : "%s is unchanged", path_name(task->path));
	return true;
}

static bool find_protected(
	const struct task_run *run, struct strlist *protected_paths, struct error *err)
{
	const struct storage_context storage = endpoint_storage(run->endpoint);

	if (run->location.remote != NULL)
		return layout_detect_protected(&storage, protected_paths, err);

	char *home = realpath(userdirs_home(), NULL);
	if (home != NULL)
		strlist_take(protected_paths, home);
	return true;
}

static bool rename_or_remove(const struct task_run *run, struct error *err)
{
	const struct browse_task *task = run->task;
	struct remote *remote = run->location.remote;
	struct strlist protected_paths = {0};
	bool ok = find_protected(run, &protected_paths, err);

	if (ok && task->kind == TASK_RENAME)
		ok = move_paths(remote, &task->paths,
			&(struct move_options){
				.target = task->path, .protected_paths = &protected_paths},
			err);
	else if (ok)
		ok = remove_paths(remote, &task->paths,
			&(struct remove_options){
				.recursive = true, .protected_paths = &protected_paths},
			err);
	strlist_free(&protected_paths);
	return ok;
}

static bool move_to_trash(const struct task_run *run, struct error *err)
{
	const struct browse_task *task = run->task;
	struct strlist paths = {0};
	struct tree *tree = NULL;
	bool ok =
		location_tree(&(struct location){run->location.remote, task->project}, &tree, err);

	for (size_t i = 0; i < task->paths.count; i++)
		strlist_add(&paths, path_below(task->paths.items[i], task->project));
	if (ok)
		tree->follow_all = true;
	ok = ok && trash_move(tree, &paths, err);
	if (!ok && (err->fault == FAULT_OTHER_DISK || fault_is_full(err->fault)))
		(void)error_hint(err, "`%srm -r` removes it for good",
			task->side == SIDE_REMOTE ? "ccsync " : "");
	tree_free(tree);
	strlist_free(&paths);
	return ok;
}

static bool copy(struct task_run *run, struct error *err)
{
	struct browse_task *task = run->task;
	const bool upload = task->side == SIDE_LOCAL;
	struct location *sources = xcalloc(task->paths.count, sizeof(*sources));
	/* With the dot, a folder that has gone is an error and no new name for the source. */
	char *folder = path_join(task->path, ".");
	struct short_text note = {0};
	const struct copy_request request = {
		.sources = sources,
		.source_count = task->paths.count,
		.target = {upload ? run->endpoint->remote : NULL, folder},
		.recursive = true,
		.project = task->project,
		.meter = run->meter,
	};
	struct copy_report report = {0};

	for (size_t i = 0; i < task->paths.count; i++)
		sources[i] = (struct location){run->location.remote, task->paths.items[i]};

	bool ok = files_copy(&request, upload ? run->endpoint : NULL, &report, &note, err);
	if (ok)
		task->summary = copy_summary(&report);
	if (note.text[0] != '\0')
		log_warning("%s", note.text);
	if (ok && report.problems.count > 0)
		ok = error_set(err, report.problems.items[0].kind, report.problems.items[0].hint,
			"%s", report.problems.items[0].message);
	copy_report_free(&report);
	free(folder);
	free(sources);
	return ok;
}

static bool compare(const struct task_run *run, struct error *err)
{
	const struct endpoint *endpoint = run->endpoint;
	const struct session borrowed = {.project = endpoint->project,
		.destination = &endpoint->destination,
		.remote = endpoint->remote};
	struct sync_result result;
	const bool ok = push_preview(&borrowed, &(struct sync_options){0}, &result);

	*err = result.err;
	differences_from_report(&run->task->differences, &result.report);
	sync_result_free(&result);
	return ok;
}

static bool with_retries(struct task_run *run,
	bool (*work)(struct remote *, void *, struct error *), struct error *err)
{
	struct remote *remote = run->location.remote;

	return remote != NULL ? remote_retry(remote, work, run, err) : work(NULL, run, err);
}

static bool perform(struct task_run *run, struct error *err)
{
	switch (run->task->kind) {
	case TASK_LIST:
		return with_retries(run, list, err);
	case TASK_READ:
		return with_retries(run, read_range, err);
	case TASK_FETCH:
		return with_retries(run, fetch_for_edit, err);
	case TASK_SAVE:
		return with_retries(run, save_edit, err);
	case TASK_MKDIR:
		return mkdir_folder(&run->location, false, err);
	case TASK_RENAME:
		return rename_or_remove(run, err);
	case TASK_REMOVE:
		return run->task->project != NULL ? move_to_trash(run, err)
						  : rename_or_remove(run, err);
	case TASK_COPY:
		return copy(run, err);
	case TASK_COMPARE:
		break;
	}
	return compare(run, err);
}

void task_perform(struct browse_task *task, const struct endpoint *endpoint, struct meter meter)
{
	struct task_run run = {.task = task,
		.endpoint = endpoint,
		.location = {task->side == SIDE_REMOTE ? endpoint->remote : NULL, task->path},
		.meter = meter};

	task->ok = perform(&run, &task->err);
}
