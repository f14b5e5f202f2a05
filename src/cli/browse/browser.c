/* Asks for work, and takes in its results. */
#include "cli/browse/browser.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"

void browser_say(struct browser *browser, bool bad, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	*ARRAY_PUSH(&browser->messages) =
		(struct browser_message){.text = xvasprintf(format, ap), .bad = bad};
	va_end(ap);
}

void browser_clear_messages(struct browser *browser)
{
	for (size_t i = 0; i < browser->messages.count; i++)
		free(browser->messages.items[i].text);
	browser->messages.count = 0;
}

static bool is_long(const struct browse_task *task)
{
	return task->kind == TASK_COPY || task->kind == TASK_REMOVE || task->kind == TASK_SAVE;
}

void browser_submit(struct browser *browser, struct browse_task *task)
{
	browser->long_tasks += is_long(task);
	task_queue_add(&browser->outbox, task);
}

/* The path relative to the project, or NULL if it lies outside. */
static const char *in_project(const struct browser *browser, enum side side, const char *path)
{
	const char *project = browser->sides[side].project;

	return project != NULL && path != NULL ? path_below(path, project) : NULL;
}

void browser_open(struct browser *browser, enum side side, const char *path, const char *focus)
{
	struct browser_side *own = &browser->sides[side];
	struct browse_task *task = task_new(TASK_LIST, side, path);
	const char *inside = in_project(browser, side, path);

	if (side == SIDE_REMOTE && inside != NULL)
		task->other = path_join(browser->sides[SIDE_LOCAL].project, inside);
	task->focus = focus != NULL ? xstrdup(focus) : NULL;
	task->serial = ++own->serial;
	free(own->loading);
	own->loading = xstrdup(task->path);
	browser_submit(browser, task);
}

void browser_refresh(struct browser *browser, enum side side, const char *focus)
{
	const char *loading = browser->sides[side].loading;
	const char *path = loading != NULL ? loading : browser->panes[side].path;

	if (path != NULL)
		browser_open(browser, side, path, focus);
}

void browser_compare(struct browser *browser)
{
	browser->differences_stale = browser->comparing;
	if (browser->comparing || browser->sides[SIDE_REMOTE].project == NULL)
		return;
	browser->comparing = true;
	browser_submit(browser, task_new(TASK_COMPARE, SIDE_REMOTE, NULL));
}

void browser_start(struct browser *browser, const char *const paths[SIDE_COUNT])
{
	browser->active = SIDE_REMOTE;
	browser_open(browser, SIDE_LOCAL, paths[SIDE_LOCAL], NULL);
	browser_open(browser, SIDE_REMOTE, paths[SIDE_REMOTE], NULL);
	browser_compare(browser);
}

void browser_read(struct browser *browser, bool anyway)
{
	struct viewer_range range;

	if (browser->reading || !(viewer_wants(&browser->viewer, &range) || anyway))
		return;

	struct browse_task *task = task_new(TASK_READ, browser->active, browser->viewed);
	task->range = range;
	task->serial = browser->view_serial;
	browser->reading = true;
	browser_submit(browser, task);
}

void browser_close_viewer(struct browser *browser)
{
	viewer_free(&browser->viewer);
	free(browser->viewed);
	browser->viewed = NULL;
	browser->reading = false;
	browser->view_serial++;
	browser->mode = BROWSER_PANES;
}

void browser_tick(struct browser *browser)
{
	if (browser->mode == BROWSER_VIEW && browser->viewer.following)
		browser_read(browser, true);
}

static void say_error(struct browser *browser, const struct error *err)
{
	browser_say(
		browser, true, "%s%s%s", err->message, err->hint[0] != '\0' ? "; " : "", err->hint);
}

static void finish_list(struct browser *browser, struct browse_task *task)
{
	struct browser_side *own = &browser->sides[task->side];
	struct pane *pane = &browser->panes[task->side];

	if (task->serial != own->serial)
		return;
	free(own->loading);
	own->loading = NULL;
	if (!task->ok) {
		if (task->err.fault == FAULT_MISSING && pane->path == NULL && task->other != NULL)
			(void)error_hint(&task->err, "`ccsync push` makes it");
		say_error(browser, &task->err);
		/* A first folder that cannot be read still gives a place to start from. */
		if (pane->path != NULL)
			return;
		listing_free(&task->entries);
	}
	pane_load(pane, task->path, &task->entries, task->focus);
	if (task->side == SIDE_REMOTE) {
		listing_free(&browser->counterparts);
		browser->counterparts = task->counterparts;
		task->counterparts = (struct listing){0};
	}
}

static void finish_read(struct browser *browser, struct browse_task *task)
{
	if (task->serial != browser->view_serial)
		return;
	browser->reading = false;
	if (!task->ok) {
		say_error(browser, &task->err);
		browser_close_viewer(browser);
		return;
	}
	viewer_load(&browser->viewer, task->range.offset, &task->data, task->size);
	browser_read(browser, false);
}

static void finish_compare(struct browser *browser, struct browse_task *task)
{
	if (!task->ok)
		say_error(browser, &task->err);
	differences_free(&browser->differences);
	browser->differences = task->differences;
	task->differences = (struct differences){0};
	browser->comparing = false;
	if (browser->differences_stale)
		browser_compare(browser);
}

/* Even one that failed may have done a part. The signs in both panes may change. */
static void finish_change(struct browser *browser, const struct browse_task *task)
{
	if (!task->ok)
		say_error(browser, &task->err);
	if (task->summary != NULL)
		browser_say(browser, false, "%s", task->summary);
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++)
		browser_refresh(browser, side, task->ok && side == task->side ? task->focus : NULL);
	browser_compare(browser);
}

void browser_finished(struct browser *browser, struct browse_task *task)
{
	browser->long_tasks -= is_long(task);
	if (task->kind == TASK_FETCH && task->ok && browser->to_edit == NULL) {
		browser->to_edit = task;
		return;
	}
	if (task->kind == TASK_LIST)
		finish_list(browser, task);
	else if (task->kind == TASK_READ)
		finish_read(browser, task);
	else if (task->kind == TASK_COMPARE)
		finish_compare(browser, task);
	else
		finish_change(browser, task);
	task_free(task);
}

void browser_edited(struct browser *browser, struct browse_task *task, bool editor_succeeded)
{
	browser_clear_messages(browser);
	if (task->side == SIDE_REMOTE && editor_succeeded) {
		task->kind = TASK_SAVE;
		task->ok = false;
		browser_submit(browser, task);
		return;
	}
	task->ok = editor_succeeded ||
		error_set(&task->err, ERROR_FAILED, "check $EDITOR", "the editor failed");
	if (task->side == SIDE_REMOTE)
		(void)error_hint(
			&task->err, "nothing was sent; the copy is kept as %s", task->edit.path);
	finish_change(browser, task);
	task_free(task);
}

enum difference browser_difference(
	const struct browser *browser, enum side side, const struct listing_entry *entry)
{
	const char *folder = in_project(browser, side, browser->panes[side].path);

	if (folder == NULL)
		return DIFFERENCE_NONE;

	char *path = path_join(folder, entry->path);
	const enum difference difference = differences_get(&browser->differences, path);
	free(path);
	if (difference == DIFFERENCE_NONE && side == SIDE_REMOTE &&
		listing_find(&browser->counterparts, entry->path) == NULL)
		return DIFFERENCE_REMOTE_ONLY;
	return difference;
}

void browser_free(struct browser *browser)
{
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++) {
		pane_free(&browser->panes[side]);
		free(browser->sides[side].loading);
	}
	browser_close_viewer(browser);
	browser_clear_messages(browser);
	free(browser->messages.items);
	free(browser->question);
	buf_free(&browser->input);
	task_free(browser->pending);
	task_free(browser->to_edit);
	differences_free(&browser->differences);
	listing_free(&browser->counterparts);
	task_queue_free(&browser->outbox);
}
