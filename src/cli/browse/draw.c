/* The whole screen: the panes, the viewer or the help, above the footer. */
#include "ccsync/cli/browse/draw.h"

#include <curses.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/text.h"
#include "ccsync/cli/browse/actions.h"
#include "ccsync/cli/terminal.h"

enum { TWO_PANES_COLUMNS_MIN = 50, HELP_COLUMN_WIDTH = 40, HELP_KEY_WIDTH = 12 };

void draw_prepare(void)
{
	static const short colours[INK_COUNT] = {
		-1, COLOR_RED, COLOR_GREEN, COLOR_YELLOW, COLOR_BLUE, COLOR_CYAN};

	if (!terminal_takes_colour(STDOUT_FILENO) || start_color() == ERR ||
		use_default_colors() == ERR)
		return;
	for (int ink = INK_RED; ink < INK_COUNT; ink++)
		(void)init_pair((short)ink, colours[ink], -1);
}

void draw_text(struct draw_area at, struct pen pen, const char *text, enum fit_rule rule)
{
	char *escaped = text_escape(text);
	char *fitted = fit_text(escaped, at.width, rule);
	const attr_t style = (pen.bold ? A_BOLD : 0) | (pen.reverse ? A_REVERSE : 0) |
		(pen.underline ? A_UNDERLINE : 0);

	(void)attr_set(style, (short)(COLORS > 0 ? pen.ink : INK_PLAIN), NULL);
	(void)mvaddstr((int)at.row, (int)at.column, fitted);
	(void)attr_set(A_NORMAL, 0, NULL);
	free(fitted);
	free(escaped);
}

static void draw_panes(struct browser *browser, struct draw_area area)
{
	if (browser->sides[SIDE_REMOTE].project != NULL && area.height > 4) {
		area.height--;
		draw_legend((struct draw_area){area.height, 0, 1, area.width});
	}
	if (area.width < TWO_PANES_COLUMNS_MIN) {
		draw_pane(browser, browser->active, area);
		return;
	}

	const size_t left = (area.width - 1) / 2;
	draw_pane(browser, SIDE_LOCAL, (struct draw_area){0, 0, area.height, left});
	(void)mvvline(0, (int)left, ACS_VLINE, (int)area.height);
	draw_pane(browser, SIDE_REMOTE,
		(struct draw_area){0, left + 1, area.height, area.width - left - 1});
}

static void draw_viewer(struct browser *browser, struct draw_area area)
{
	struct viewer *viewer = &browser->viewer;

	browser->page = area.height - 1;
	viewer_move(viewer, 0, browser->page);

	uint64_t offset = viewer->top;
	for (area.row = 1; area.row < area.height; area.row++) {
		char *line = viewer_line(viewer, &offset);

		if (line != NULL)
			draw_text(area, (struct pen){0}, line + fit_prefix(line, viewer->column),
				FIT_CLIP);
		free(line);
	}

	const double share = viewer->size > offset ? (double)offset / (double)viewer->size : 1;
	char *title = xasprintf("%s:%s  %s  %.0f%%%s", browser->sides[browser->active].label,
		browser->viewed, text_size(viewer->size).text, share * 100,
		!viewer->loaded             ? "  loading"
			: viewer->following ? "  following"
					    : "");
	area.row = 0;
	draw_text(area, (struct pen){.bold = true, .reverse = true}, title, FIT_KEEP_TAIL);
	free(title);
}

/* Fills one column after another. */
static void draw_help_line(struct draw_area area, size_t number, const char *keys, const char *help)
{
	const size_t column = number / area.height * HELP_COLUMN_WIDTH;
	struct draw_area at = {area.row + number % area.height, column + 1, 1, HELP_KEY_WIDTH};

	if (at.column + at.width >= area.width)
		return;
	draw_text(at, (struct pen){.bold = true}, keys, FIT_CLIP);
	at.column += HELP_KEY_WIDTH;
	at.width = MIN_OF(area.width - at.column, HELP_COLUMN_WIDTH - HELP_KEY_WIDTH - 1);
	draw_text(at, (struct pen){0}, help, FIT_CLIP);
}

static void draw_help(struct draw_area area)
{
	size_t number = 0;

	draw_text(area, (struct pen){.bold = true, .reverse = true}, "Keys", FIT_CLIP);
	area.row++;
	area.height--;
	if (area.width >= 2 * HELP_COLUMN_WIDTH)
		area.height = MIN_OF(area.height, 12);
	draw_help_line(area, number++, "Up Down", "move; also PgUp and PgDn");
	draw_help_line(area, number++, "Home End", "go to the first or last");
	for (const struct browse_action *action = browser_actions; action->run != NULL; action++)
		draw_help_line(area, number++, action->shown, action->help);
}

void draw_browser(struct browser *browser, const char *progress)
{
	const struct draw_area screen = {0, 0, (size_t)LINES, (size_t)COLS};
	struct draw_area body = screen;

	(void)erase();
	body.height -= draw_footer(browser, progress, screen);
	if (body.height >= 3 && browser->mode == BROWSER_VIEW)
		draw_viewer(browser, body);
	else if (body.height >= 3 && browser->mode == BROWSER_HELP)
		draw_help(body);
	else if (body.height >= 3)
		draw_panes(browser, body);
	draw_cursor(browser, screen);
	(void)refresh();
}
