/* Gives each key to the panes, the viewer or the question that is open. */
#include <limits.h>

#include "ccsync/base/path.h"
#include "ccsync/cli/browse/actions.h"

enum { SIDEWAYS_COLUMNS = 16 };

/* How many rows the key moves by, or 0. */
static long motion(const struct browser *browser, int key)
{
	const long page = (long)MAX_OF(browser->page, 2) - 1;

	switch (key) {
	case PRESS_UP:
	case 'k':
		return -1;
	case PRESS_DOWN:
	case 'j':
		return 1;
	case PRESS_PAGE_UP:
		return -page;
	case PRESS_PAGE_DOWN:
		return page;
	case PRESS_HOME:
	case 'g':
		return -LONG_MAX;
	case PRESS_END:
	case 'G':
		return LONG_MAX;
	default:
		return 0;
	}
}

static void pane_key(struct browser *browser, int key)
{
	pane_move(&browser->panes[browser->active], motion(browser, key));
	for (const struct browse_action *action = browser_actions; action->run != NULL; action++)
		for (size_t i = 0; i < COUNT_OF(action->keys); i++)
			if (action->keys[i] == key)
				action->run(browser);
}

static void viewer_key(struct browser *browser, int key)
{
	struct viewer *viewer = &browser->viewer;
	const long lines = motion(browser, key == ' ' ? PRESS_PAGE_DOWN : key);

	if (key == 'q' || key == PRESS_ESCAPE || key == PRESS_BACKSPACE) {
		browser_close_viewer(browser);
		return;
	}
	if (key == 'f')
		viewer->following = !viewer->following;
	if (key == PRESS_RIGHT || key == 'l')
		viewer->column += SIDEWAYS_COLUMNS;
	else if (key == PRESS_LEFT || key == 'h')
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
	if (key == PRESS_KILL_LINE || key == PRESS_ESCAPE) {
		line->len = 0;
	} else if (key == PRESS_BACKSPACE) {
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
	if (key == PRESS_ENTER)
		actions_answer(browser, browser->mode, buf_string(&browser->input));
	if (key == PRESS_ENTER || key == PRESS_ESCAPE)
		close_question(browser);
}

void browser_key(struct browser *browser, int key)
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
			actions_confirm(browser);
		close_question(browser);
	}
}
