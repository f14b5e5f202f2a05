/* Carries out one task, with the same engine as the commands. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/cli/browse/task.h"
#include "ccsync/config/private_paths.h"
#include "ccsync/files/copy.h"
#include "ccsync/files/manage.h"
#include "ccsync/ops/push.h"
#include "ccsync/os/userdirs.h"
#include "ccsync/tree/query.h"

struct performance {
	struct browse_task *task;
	const struct endpoint *endpoint;
	struct location place; /* the task's path, on its side */
	struct meter meter;
};

/* A link takes the stamp of what it leads to, so that one to a folder opens like a folder. */
static bool look_behind_links(
	const struct location *folder, struct listing *entries, struct error *err)
{
	struct listing links = {0};
	struct tree *tree = NULL;

	for (size_t i = 0; i < entries->count; i++)
		if (entries->items[i].stamp.type == ENTRY_LINK)
			listing_add_path(&links, entries->items[i].path);

	bool ok = location_tree(folder, &tree, err);
	if (ok) {
		tree->follow_all = true;
		ok = tree_stat(tree, &links, err);
	}
	for (size_t i = 0; ok && i < links.count; i++)
		if (links.items[i].followed)
			listing_find(entries, links.items[i].path)->stamp = links.items[i].stamp;
	tree_free(tree);
	listing_free(&links);
	return ok;
}

static bool list(struct remote *remote, void *context, struct error *err)
{
	const struct performance *performance = context;
	struct browse_task *task = performance->task;
	struct error ignored; /* With no such folder here, all that is there is only there. */

	(void)remote;
	listing_free(&task->entries);
	if (!location_list(&performance->place, &task->entries, err) ||
		!look_behind_links(&performance->place, &task->entries, err))
		return false;
	if (task->other != NULL)
		(void)location_list(
			&(struct location){NULL, task->other}, &task->counterparts, &ignored);
	return true;
}

static bool read_range(struct remote *remote, void *context, struct error *err)
{
	struct browse_task *task = ((const struct performance *)context)->task;
	struct rooted at = rooted_at_parent(task->path);
	struct reading reading = {at.path, task->range.offset, task->range.length};
	struct tree *tree = NULL;
	bool ok = location_tree(&(struct location){remote, at.root}, &tree, err);

	if (ok) {
		tree->follow_all = true;
		ok = tree_read(tree, &reading, 1, err) &&
			(reading.fault == FAULT_NONE ||
				tree_error(tree, reading.fault, "read", at.path, err));
	}
	buf_free(&task->data);
	task->data = reading.data;
	task->size = reading.stamp.size;
	tree_free(tree);
	rooted_free(&at);
	return ok;
}

static bool take_draft(struct remote *remote, void *context, struct error *err)
{
	const struct performance *performance = context;

	(void)remote;
	return remote_edit_take(&performance->task->edit, &performance->place, err);
}

static bool return_draft(struct remote *remote, void *context, struct error *err)
{
	const struct performance *performance = context;
	struct browse_task *task = performance->task;
	bool changed = false;

	(void)remote;
	if (!remote_edit_return(&task->edit, &performance->place, &changed, err))
		return false;
	task->summary = xasprintf(changed ? "saved %s" : "%s is unchanged", path_name(task->path));
	return true;
}

static bool find_landmarks(
	const struct performance *performance, struct strlist *landmarks, struct error *err)
{
	const struct storage storage = endpoint_storage(performance->endpoint);

	if (performance->place.remote != NULL)
		return storage_landmarks(&storage, landmarks, err);

	char *home = realpath(userdirs_home(), NULL);
	if (home != NULL)
		strlist_take(landmarks, home);
	return true;
}

static bool rename_or_remove(const struct performance *performance, struct error *err)
{
	const struct browse_task *task = performance->task;
	struct remote *remote = performance->place.remote;
	struct strlist landmarks = {0};
	bool ok = find_landmarks(performance, &landmarks, err);

	if (ok && task->kind == TASK_RENAME)
		ok = manage_move(remote, &task->paths,
			&(struct move){.target = task->path, .landmarks = &landmarks}, err);
	else if (ok)
		ok = manage_remove(remote, &task->paths,
			&(struct remove_options){.recursive = true, .landmarks = &landmarks}, err);
	strlist_free(&landmarks);
	return ok;
}

static bool copy(struct performance *performance, struct error *err)
{
	struct browse_task *task = performance->task;
	const bool upload = task->side == SIDE_LOCAL;
	struct location *sources = xcalloc(task->paths.count, sizeof(*sources));
	/* With the dot, a folder that has gone is an error and no new name for the source. */
	char *folder = path_join(task->path, ".");
	struct admission admission = {0};
	const struct copy_request request = {
		.sources = sources,
		.source_count = task->paths.count,
		.target = {upload ? performance->endpoint->remote : NULL, folder},
		.recursive = true,
		.meter = performance->meter,
		.admit = upload ? admission_check : NULL,
		.fits = upload ? admission_fits : NULL,
		.admit_context = &admission,
	};
	struct copy_report report = {0};
	bool ok = !upload || admission_open(&admission, performance->endpoint, err);

	for (size_t i = 0; ok && i < task->paths.count; i++) {
		sources[i] = (struct location){performance->place.remote, task->paths.items[i]};
		ok = upload || guard_check_download(sources[i].path, folder, err);
	}
	ok = ok && copy_run(&request, &report, err);
	if (ok)
		task->summary = copy_report_summary(&report);
	if (admission.note.text[0] != '\0')
		log_warning("%s", admission.note.text);
	if (ok && report.problems.count > 0)
		ok = error_set(err, report.problems.items[0].kind, report.problems.items[0].hint,
			"%s", report.problems.items[0].message);
	copy_report_free(&report);
	free(folder);
	free(sources);
	return ok;
}

static bool find_marks(const struct performance *performance, struct error *err)
{
	const struct endpoint *endpoint = performance->endpoint;
	const struct session borrowed = {.project = endpoint->project,
		.destination = &endpoint->destination,
		.remote = endpoint->remote};
	struct sync_result result;
	const bool ok = push_preview(&borrowed, &(struct sync_options){0}, &result);

	*err = result.err;
	differences_from_report(&performance->task->differences, &result.report);
	sync_result_free(&result);
	return ok;
}

static bool persist(struct performance *performance,
	bool (*work)(struct remote *, void *, struct error *), struct error *err)
{
	struct remote *remote = performance->place.remote;

	return remote != NULL ? remote_persist(remote, work, performance, err)
			      : work(NULL, performance, err);
}

static bool perform(struct performance *performance, struct error *err)
{
	switch (performance->task->kind) {
	case TASK_LIST:
		return persist(performance, list, err);
	case TASK_READ:
		return persist(performance, read_range, err);
	case TASK_FETCH:
		return persist(performance, take_draft, err);
	case TASK_SAVE:
		return persist(performance, return_draft, err);
	case TASK_MKDIR:
		return manage_mkdir(&performance->place, false, err);
	case TASK_RENAME:
	case TASK_REMOVE:
		return rename_or_remove(performance, err);
	case TASK_COPY:
		return copy(performance, err);
	case TASK_COMPARE:
		break;
	}
	return find_marks(performance, err);
}

void task_perform(struct browse_task *task, const struct endpoint *endpoint, struct meter meter)
{
	struct performance performance = {task, endpoint,
		{task->side == SIDE_REMOTE ? endpoint->remote : NULL, task->path}, meter};

	task->ok = perform(&performance, &task->err);
}
