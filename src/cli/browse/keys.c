/* What each key does in the panes, in the viewer, and in the questions that some keys ask. */
#include "cli/browse/keys.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"

enum { SIDEWAYS_COLUMNS = 16 };

static struct pane *active_pane(struct browser *browser)
{
	return &browser->panes[browser->active];
}

/* Takes over the question and the task, which may be NULL. */
static void ask(
	struct browser *browser, enum browser_mode mode, char *question, struct browse_task *task)
{
	browser->mode = mode;
	free(browser->question);
	browser->question = question;
	task_free(browser->pending);
	browser->pending = task;
	browser->input.len = 0;
}

static void switch_side(struct browser *browser)
{
	browser->active = side_other(browser->active);
}

/* The current entry if it is a file, with a message if it is something else. */
static const struct listing_entry *current_file(struct browser *browser)
{
	const struct listing_entry *entry = pane_current(active_pane(browser));

	if (entry == NULL || entry->stamp.type == STAMP_FILE)
		return entry;
	browser_say(browser, true, "%s is not a file", entry->path);
	return NULL;
}

static void start_viewer(struct browser *browser, bool follow)
{
	const struct listing_entry *entry = current_file(browser);

	if (entry == NULL)
		return;
	browser->mode = BROWSER_VIEW;
	browser->viewed = path_join(active_pane(browser)->path, entry->path);
	browser->viewer =
		(struct viewer){.size = entry->stamp.size, .at_end = follow, .following = follow};
	browser_read(browser, true);
}

static void view(struct browser *browser)
{
	start_viewer(browser, false);
}

static void follow(struct browser *browser)
{
	start_viewer(browser, true);
}

static void open_current(struct browser *browser)
{
	const struct pane *pane = active_pane(browser);
	const struct listing_entry *entry = pane_current(pane);

	if (entry == NULL || entry->stamp.type != STAMP_FOLDER) {
		view(browser);
		return;
	}

	char *path = path_join(pane->path, entry->path);
	browser_open(browser, browser->active, path, NULL);
	free(path);
}

/* From the folder that is being loaded, if there is one, so that a slow link loses no key. */
static void open_parent(struct browser *browser)
{
	const char *loading = browser->sides[browser->active].loading;
	const char *from = loading != NULL ? loading : active_pane(browser)->path;
	char *parent = path_parent(from);

	browser_open(browser, browser->active, parent, path_name(from));
	free(parent);
}

static void select_current(struct browser *browser)
{
	struct pane *pane = active_pane(browser);

	if (pane->row_count > 0)
		pane_toggle(pane, pane_current(pane));
	pane_move(pane, 1);
}

static void invert_selection(struct browser *browser)
{
	struct pane *pane = active_pane(browser);

	for (size_t i = 0; i < pane->row_count; i++)
		pane_toggle(pane, pane->rows[i]);
}

static void clear(struct browser *browser)
{
	pane_clear_selection(active_pane(browser));
	pane_filter(active_pane(browser), "");
}

static void toggle_hidden(struct browser *browser)
{
	active_pane(browser)->show_hidden = !active_pane(browser)->show_hidden;
	pane_arrange(active_pane(browser));
}

static void next_order(struct browser *browser)
{
	static const char *const names[PANE_ORDER_COUNT] = {
		"by name", "newest first", "largest first"};
	struct pane *pane = active_pane(browser);

	pane->order = (pane->order + 1) % PANE_ORDER_COUNT;
	pane_arrange(pane);
	browser_say(browser, false, "%s", names[pane->order]);
}

static void reload(struct browser *browser)
{
	browser_refresh(browser, SIDE_LOCAL, NULL);
	browser_refresh(browser, SIDE_REMOTE, NULL);
	browser_compare(browser);
}

/* A task on the selected rows or the current one, or NULL if there are none. */
static struct browse_task *task_on_chosen(
	struct browser *browser, enum task_kind kind, const char *path)
{
	if (active_pane(browser)->row_count == 0)
		return NULL;

	struct browse_task *task = task_new(kind, browser->active, path);
	pane_chosen(active_pane(browser), &task->paths);
	return task;
}

/* "a.txt", or "a.txt and 2 more". The caller frees it. */
static char *some_of(const char *first, size_t count)
{
	return count == 1 ? xstrdup(first) : xasprintf("%s and %zu more", first, count - 1);
}

static void start_on_selection(struct browser *browser, struct browse_task *task)
{
	pane_clear_selection(&browser->panes[task->side]);
	browser_submit(browser, task);
}

/* The project whose trash serves a pane's folder, or NULL. */
static const char *project_of(const struct browser *browser, enum side side)
{
	const char *project = browser->sides[side].project;
	const char *inside =
		project != NULL ? path_below(browser->panes[side].path, project) : NULL;

	return inside != NULL && !path_is_private(inside) ? project : NULL;
}

/* True if that side's version holds an edit which the other side lacks. */
static bool has_own_edit(
	const struct browser *browser, enum side side, const struct listing_entry *entry)
{
	const enum difference difference = browser_difference(browser, side, entry);

	return difference == DIFFERENCE_CONFLICT ||
		difference == (side == SIDE_REMOTE ? DIFFERENCE_EDITED : DIFFERENCE_CHANGED);
}

static void copy(struct browser *browser)
{
	const enum side other = side_other(browser->active);
	const struct pane *target = &browser->panes[other];
	struct browse_task *task =
		target->path != NULL ? task_on_chosen(browser, TASK_COPY, target->path) : NULL;
	const char *first = NULL;
	size_t clashes = 0;
	bool edited = false;

	if (task != NULL)
		task->project = project_of(browser, other);
	for (size_t i = 0; task != NULL && i < task->paths.count; i++) {
		const char *name = path_name(task->paths.items[i]);
		const struct listing_entry *entry = listing_find(&target->entries, name);

		if (entry != NULL && clashes++ == 0)
			first = name;
		edited = edited || (entry != NULL && has_own_edit(browser, other, entry));
	}
	if (clashes > 0) {
		char *names = some_of(first, clashes);

		ask(browser, BROWSER_CONFIRM,
			xasprintf("Copy over %s on %s?%s", names, browser->sides[other].label,
				task->project == NULL ? " No trash keeps it."
					: edited
					? " It was edited there; the edit goes to the trash."
					: " It goes to the trash."),
			task);
		free(names);
	} else if (task != NULL) {
		start_on_selection(browser, task);
	}
}

static void remove_chosen(struct browser *browser)
{
	struct browse_task *task = task_on_chosen(browser, TASK_REMOVE, NULL);

	if (task == NULL)
		return;

	task->project = project_of(browser, browser->active);
	for (size_t i = 0; i < task->paths.count; i++)
		if (path_is_private(path_name(task->paths.items[i])))
			task->project = NULL;

	char *names = some_of(path_name(task->paths.items[0]), task->paths.count);
	ask(browser, BROWSER_CONFIRM,
		xasprintf(task->project != NULL ? "Move %s to the trash on %s?"
						: "Delete %s from %s for good?",
			names, browser->sides[browser->active].label),
		task);
	free(names);
}

static void edit(struct browser *browser)
{
	const struct listing_entry *entry = current_file(browser);

	if (entry == NULL || browser->to_edit != NULL)
		return;

	struct browse_task *task = task_new(TASK_FETCH, browser->active, NULL);
	task->path = path_join(active_pane(browser)->path, entry->path);
	task->project = project_of(browser, browser->active);
	if (browser->active == SIDE_LOCAL)
		browser->to_edit = task;
	else
		browser_submit(browser, task);
}

static void ask_filter(struct browser *browser)
{
	ask(browser, BROWSER_FILTER, xstrdup("Filter:"), NULL);
	pane_filter(active_pane(browser), "");
}

static void ask_path(struct browser *browser)
{
	ask(browser, BROWSER_GO, xstrdup("Go to:"), NULL);
}

static void ask_folder(struct browser *browser)
{
	if (active_pane(browser)->path != NULL)
		ask(browser, BROWSER_MKDIR, xstrdup("New folder:"),
			task_new(TASK_MKDIR, browser->active, active_pane(browser)->path));
}

static void ask_name(struct browser *browser)
{
	const struct pane *pane = active_pane(browser);
	const struct listing_entry *entry = pane_current(pane);

	if (entry == NULL)
		return;
	ask(browser, BROWSER_RENAME, xstrdup("Rename to:"),
		task_new(TASK_RENAME, browser->active, pane->path));
	strlist_take(&browser->pending->paths, path_join(pane->path, entry->path));
	buf_add_text(&browser->input, entry->path);
}

static void cancel(struct browser *browser)
{
	browser->cancel = true;
}

static void help(struct browser *browser)
{
	browser->mode = BROWSER_HELP;
}

static void quit(struct browser *browser)
{
	if (browser->long_tasks > 0)
		ask(browser, BROWSER_CONFIRM, xstrdup("Work is under way. Stop it and quit?"),
			NULL);
	else
		browser->quit = true;
}

const struct keys_action keys_actions[] = {
	{{KEYS_TAB}, "Tab", "side", "go to the other pane", switch_side},
	{{KEYS_ENTER, KEYS_RIGHT, 'l'}, "Enter Right", NULL, "open a folder or a file",
		open_current},
	{{KEYS_BACKSPACE, KEYS_LEFT, 'h'}, "Left", NULL, "go up a folder", open_parent},
	{{'o'}, "o", NULL, "go to a path", ask_path},
	{{' '}, "Space", "select", "select or unselect", select_current},
	{{'*'}, "*", NULL, "invert the selection", invert_selection},
	{{'/'}, "/", "filter", "filter by text or pattern", ask_filter},
	{{KEYS_ESCAPE}, "Esc", NULL, "clear filter and selection", clear},
	{{'c'}, "c", "copy", "copy to the other pane", copy},
	{{'x'}, "x", NULL, "stop copying", cancel},
	{{'d', KEYS_DELETE}, "d", "delete", "delete, or move to the trash", remove_chosen},
	{{'e'}, "e", "edit", "edit in your editor", edit},
	{{'r'}, "r", "rename", "rename", ask_name},
	{{'n'}, "n", "folder", "make a folder", ask_folder},
	{{'v'}, "v", "view", "view a file", view},
	{{'f'}, "f", "follow", "follow a file as it grows", follow},
	{{'s'}, "s", "sort", "sort by name, time or size", next_order},
	{{'.'}, ".", NULL, "show or hide dot files", toggle_hidden},
	{{'R'}, "R", NULL, "read both folders again", reload},
	{{'?'}, "?", NULL, "show this help", help},
	{{'q'}, "q", NULL, "quit", quit},
	{{0}},
};

/* The absolute path for text that was typed in `folder`. The caller frees it. */
static char *typed_path(const struct browser *browser, const char *folder, const char *text)
{
	const bool from_home = text[0] == '~' && (text[1] == '\0' || text[1] == '/');

	if (from_home)
		return path_from_tidy(
			browser->sides[browser->active].home, text + 1 + strspn(text + 1, "/"));
	return path_from_tidy(folder != NULL ? folder : "/", text);
}

/* Acts on a line of text that was entered. */
static void take_answer(struct browser *browser, const char *text)
{
	struct browse_task *task = browser->pending;

	if (browser->mode == BROWSER_FILTER || text[0] == '\0')
		return;

	char *path =
		typed_path(browser, task != NULL ? task->path : active_pane(browser)->path, text);
	if (task == NULL) {
		browser_open(browser, browser->active, path, NULL);
	} else if (!strlist_has(&task->paths, path)) {
		browser->pending = NULL;
		free(task->path);
		task->path = xstrdup(path);
		task->focus = xstrdup(path_name(path));
		browser_submit(browser, task);
	}
	free(path);
}

static void confirm(struct browser *browser)
{
	if (browser->pending == NULL)
		browser->quit = true;
	else
		start_on_selection(browser, browser->pending);
	browser->pending = NULL;
}

/* How many rows the key moves by, or 0. */
static long motion(const struct browser *browser, int key)
{
	const long page = (long)MAX_OF(browser->page, 2) - 1;

	switch (key) {
	case KEYS_UP:
	case 'k':
		return -1;
	case KEYS_DOWN:
	case 'j':
		return 1;
	case KEYS_PAGE_UP:
		return -page;
	case KEYS_PAGE_DOWN:
		return page;
	case KEYS_HOME:
	case 'g':
		return -LONG_MAX;
	case KEYS_END:
	case 'G':
		return LONG_MAX;
	default:
		return 0;
	}
}

static void pane_key(struct browser *browser, int key)
{
	pane_move(&browser->panes[browser->active], motion(browser, key));
	for (const struct keys_action *action = keys_actions; action->run != NULL; action++)
		for (size_t i = 0; i < COUNT_OF(action->keys); i++)
			if (action->keys[i] == key)
				action->run(browser);
}

static void viewer_key(struct browser *browser, int key)
{
	struct viewer *viewer = &browser->viewer;
	const long lines = motion(browser, key == ' ' ? KEYS_PAGE_DOWN : key);

	if (key == 'q' || key == KEYS_ESCAPE || key == KEYS_BACKSPACE) {
		browser_close_viewer(browser);
		return;
	}
	if (key == 'f')
		viewer->following = !viewer->following;
	if (key == KEYS_RIGHT || key == 'l')
		viewer->column += SIDEWAYS_COLUMNS;
	else if (key == KEYS_LEFT || key == 'h')
		viewer->column -= MIN_OF(viewer->column, SIDEWAYS_COLUMNS);
	else if (key == 'f' || lines == LONG_MAX)
		viewer->at_end = true;
	else if (lines == -LONG_MAX)
		viewer_to_start(viewer);
	else
		viewer_move(viewer, lines, browser->page);
	browser_read(browser, lines == LONG_MAX);
}

static void edit_line(struct buf *line, int key)
{
	if (key == KEYS_KILL_LINE || key == KEYS_ESCAPE) {
		line->len = 0;
	} else if (key == KEYS_BACKSPACE) {
		/* A whole character goes: its continuation bytes, and the one that leads them. */
		while (line->len > 0 && (line->data[--line->len] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UCHAR_MAX && line->len + 1 < PATH_BYTES_MAX) {
		buf_u8(line, (uint8_t)key);
	}
}

static void close_question(struct browser *browser)
{
	browser->mode = BROWSER_PANES;
	task_free(browser->pending);
	browser->pending = NULL;
}

static void prompt_key(struct browser *browser, int key)
{
	struct pane *pane = &browser->panes[browser->active];

	edit_line(&browser->input, key);
	if (browser->mode == BROWSER_FILTER && key > UCHAR_MAX)
		pane_move(pane, motion(browser, key));
	else if (browser->mode == BROWSER_FILTER)
		pane_filter(pane, buf_string(&browser->input));
	if (key == KEYS_ENTER)
		take_answer(browser, buf_string(&browser->input));
	if (key == KEYS_ENTER || key == KEYS_ESCAPE)
		close_question(browser);
}

void keys_handle(struct browser *browser, int key)
{
	if (key == 0)
		return;
	browser_clear_messages(browser);
	if (browser->mode == BROWSER_PANES) {
		pane_key(browser, key);
	} else if (browser->mode == BROWSER_VIEW) {
		viewer_key(browser, key);
	} else if (browser->mode >= BROWSER_FILTER) {
		prompt_key(browser, key);
	} else {
		if (browser->mode == BROWSER_CONFIRM && (key == 'y' || key == 'Y'))
			confirm(browser);
		close_question(browser);
	}
}
