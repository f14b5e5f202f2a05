/* The whole screen: the panes, the viewer or the help, above a footer with keys and messages. */
#include "cli/browse/draw.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "cli/browse/fit.h"
#include "cli/browse/keys.h"
#include "cli/commands/files/columns.h"
#include "cli/terminal.h"

enum { TWO_PANES_COLUMNS_MIN = 50, HELP_COLUMN_WIDTH = 40, HELP_KEY_WIDTH = 12 };
enum { SIGN_WIDTH = 2, SIZE_WIDTH = 8, TIME_WIDTH = 17, NAME_WIDTH_MIN = 22 };

enum draw_colour {
	DRAW_PLAIN,
	DRAW_RED,
	DRAW_GREEN,
	DRAW_YELLOW,
	DRAW_BLUE,
	DRAW_CYAN,
	DRAW_COLOUR_COUNT
};

struct style {
	enum draw_colour colour;
	bool bold, reverse, underline;
};

struct draw_area {
	size_t row, column, height, width;
};

static struct draw_area one_row(size_t row, size_t column, size_t width)
{
	return (struct draw_area){.row = row, .column = column, .height = 1, .width = width};
}

void draw_prepare(void)
{
	static const short colours[DRAW_COLOUR_COUNT] = {
		-1, COLOR_RED, COLOR_GREEN, COLOR_YELLOW, COLOR_BLUE, COLOR_CYAN};

	if (!terminal_takes_colour(STDOUT_FILENO) || start_color() == ERR ||
		use_default_colors() == ERR)
		return;
	for (int colour = DRAW_RED; colour < DRAW_COLOUR_COUNT; colour++)
		(void)init_pair((short)colour, colours[colour], -1);
}

/* Escapes the text, and fills one row of `at.width` columns with it. */
static void draw_text(struct draw_area at, struct style style, const char *text, enum fit_rule rule)
{
	char *escaped = text_escape(text);
	char *fitted = fit_text(escaped, at.width, rule);
	const attr_t attributes = (style.bold ? A_BOLD : 0) | (style.reverse ? A_REVERSE : 0) |
		(style.underline ? A_UNDERLINE : 0);

	(void)attr_set(attributes, (short)(COLORS > 0 ? style.colour : DRAW_PLAIN), NULL);
	(void)mvaddstr((int)at.row, (int)at.column, fitted);
	(void)attr_set(A_NORMAL, 0, NULL);
	free(fitted);
	free(escaped);
}

/* ---- The panes ---- */

static const struct {
	const char *sign, *meaning;
	enum draw_colour colour;
} signs[DIFFERENCE_COUNT] = {
	[DIFFERENCE_NONE] = {" ", NULL, DRAW_PLAIN},
	[DIFFERENCE_REMOTE_ONLY] = {">", "only on the cluster", DRAW_CYAN},
	[DIFFERENCE_EDITED] = {"E", "edited there", DRAW_YELLOW},
	[DIFFERENCE_CHANGED] = {"M", "changed here", DRAW_GREEN},
	[DIFFERENCE_CONFLICT] = {"!", "conflict", DRAW_RED},
};

/* The signs with their meanings, on one row. */
static void draw_legend(struct draw_area area)
{
	for (enum difference difference = DIFFERENCE_CONFLICT; difference > DIFFERENCE_NONE;
		difference--) {
		const size_t width = SIGN_WIDTH + fit_width(signs[difference].meaning);

		if (area.column + width > area.width)
			return;
		draw_text(one_row(area.row, area.column, SIGN_WIDTH),
			(struct style){.colour = signs[difference].colour, .bold = true},
			signs[difference].sign, FIT_CLIP);
		draw_text(one_row(area.row, area.column + SIGN_WIDTH, width - SIGN_WIDTH),
			(struct style){0}, signs[difference].meaning, FIT_CLIP);
		area.column += width + 2;
	}
}

static char *details_of(const struct listing_entry *entry, size_t width)
{
	const bool sized = entry->stamp.type == STAMP_FILE;
	struct buf text = {0};

	if (width >= SIGN_WIDTH + SIZE_WIDTH + NAME_WIDTH_MIN / 2)
		buf_printf(
			&text, "%*s", SIZE_WIDTH, sized ? text_size(entry->stamp.size).text : "");
	if (width >= SIGN_WIDTH + SIZE_WIDTH + TIME_WIDTH + NAME_WIDTH_MIN)
		buf_printf(&text, "%*s", TIME_WIDTH, columns_time(&entry->stamp).text);
	return buf_detach(&text);
}

static void draw_row(
	const struct browser *browser, enum side side, size_t number, struct draw_area at)
{
	const struct pane *pane = &browser->panes[side];
	const struct listing_entry *entry = pane->rows[number];
	const enum difference difference = browser_difference(browser, side, entry);
	const bool folder = entry->stamp.type == STAMP_FOLDER;
	const bool selected = pane_is_selected(pane, entry);
	const bool current = number == pane->cursor;
	const struct style style = {
		.colour = selected ? DRAW_YELLOW
			: folder   ? DRAW_BLUE
				   : DRAW_PLAIN,
		.bold = selected || folder,
		.reverse = current && side == browser->active,
		.underline = current && side != browser->active,
	};
	char *name = xasprintf("%c%s%s%s", selected ? '*' : ' ', entry->path,
		entry->link != NULL ? "@" : "", folder ? "/" : "");
	char *details = details_of(entry, at.width);
	const size_t details_width = fit_width(details), name_width = at.width - 1 - details_width;

	draw_text(one_row(at.row, at.column, 1),
		(struct style){.colour = signs[difference].colour, .bold = true},
		signs[difference].sign, FIT_CLIP);
	draw_text(one_row(at.row, at.column + 1, name_width), style, name, FIT_KEEP_ENDS);
	draw_text(one_row(at.row, at.column + 1 + name_width, details_width), style, details,
		FIT_CLIP);
	free(details);
	free(name);
}

static void draw_title(const struct browser *browser, enum side side, struct draw_area at)
{
	const struct browser_side *own = &browser->sides[side];
	const char *path =
		browser->panes[side].path != NULL ? browser->panes[side].path : own->loading;
	const char *in_home = path_below(path, own->home);
	const struct style style = {.bold = true, .reverse = side == browser->active};
	char *label = xasprintf("%s: ", own->label);
	char *shown = in_home != NULL ? path_join("~", in_home) : xstrdup(path);
	const size_t label_width = MIN_OF(fit_width(label), at.width / 2);

	draw_text(one_row(at.row, at.column, label_width), style, label, FIT_KEEP_ENDS);
	draw_text(one_row(at.row, at.column + label_width, at.width - label_width), style, shown,
		FIT_KEEP_TAIL);
	free(shown);
	free(label);
}

static void draw_totals(const struct browser *browser, enum side side, struct draw_area at)
{
	const struct pane *pane = &browser->panes[side];
	const struct listing_entry *current = pane_current(pane);
	struct buf text = {0};

	buf_printf(&text, "%zu of %zu", pane->cursor + (current != NULL), pane->row_count);
	if (browser->sides[side].loading != NULL)
		buf_add_text(&text, ", loading");
	if (pane->selected_count > 0)
		buf_printf(&text, ", %zu selected", pane->selected_count);
	if (pane->filter != NULL)
		buf_printf(&text, ", filter %s", pane->filter);
	else if (pane->row_count < pane->entries.count)
		buf_printf(&text, ", %zu hidden", pane->entries.count - pane->row_count);
	if (current != NULL && current->link != NULL)
		buf_printf(&text, ", -> %s", current->link);
	draw_text(at, (struct style){.colour = DRAW_CYAN}, buf_string(&text), FIT_KEEP_ENDS);
	buf_free(&text);
}

static void draw_pane(struct browser *browser, enum side side, struct draw_area area)
{
	struct pane *pane = &browser->panes[side];
	struct draw_area line = area;

	browser->page = area.height - 2;
	pane_scroll(pane, browser->page);
	draw_title(browser, side, line);
	for (size_t i = 0; i < browser->page && pane->top + i < pane->row_count; i++) {
		line.row = area.row + 1 + i;
		draw_row(browser, side, pane->top + i, line);
	}
	line.row = area.row + area.height - 1;
	draw_totals(browser, side, line);
}

static void draw_panes(struct browser *browser, struct draw_area area)
{
	if (browser->sides[SIDE_REMOTE].project != NULL && area.height > 4) {
		area.height--;
		draw_legend(one_row(area.height, 0, area.width));
	}
	if (area.width < TWO_PANES_COLUMNS_MIN) {
		draw_pane(browser, browser->active, area);
		return;
	}

	const size_t left = (area.width - 1) / 2;
	draw_pane(browser, SIDE_LOCAL, (struct draw_area){.height = area.height, .width = left});
	(void)mvvline(0, (int)left, ACS_VLINE, (int)area.height);
	draw_pane(browser, SIDE_REMOTE,
		(struct draw_area){
			.column = left + 1, .height = area.height, .width = area.width - left - 1});
}

/* ---- The viewer and the help ---- */

static void draw_viewer(struct browser *browser, struct draw_area area)
{
	struct viewer *viewer = &browser->viewer;

	browser->page = area.height - 1;
	viewer_move(viewer, 0, browser->page);

	uint64_t offset = viewer->top;
	for (area.row = 1; area.row < area.height; area.row++) {
		char *line = viewer_line(viewer, &offset);

		if (line != NULL)
			draw_text(area, (struct style){0}, line + fit_prefix(line, viewer->column),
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
	draw_text(area, (struct style){.bold = true, .reverse = true}, title, FIT_KEEP_TAIL);
	free(title);
}

/* Fills one column after another. */
static void draw_help_line(struct draw_area area, size_t number, const char *keys, const char *help)
{
	const size_t column = number / area.height * HELP_COLUMN_WIDTH;
	struct draw_area at = one_row(area.row + number % area.height, column + 1, HELP_KEY_WIDTH);

	if (at.column + at.width >= area.width)
		return;
	draw_text(at, (struct style){.bold = true}, keys, FIT_CLIP);
	at.column += HELP_KEY_WIDTH;
	at.width = MIN_OF(area.width - at.column, HELP_COLUMN_WIDTH - HELP_KEY_WIDTH - 1);
	draw_text(at, (struct style){0}, help, FIT_CLIP);
}

static void draw_help(struct draw_area area)
{
	size_t number = 0;

	draw_text(area, (struct style){.bold = true, .reverse = true}, "Keys", FIT_CLIP);
	area.row++;
	area.height--;
	if (area.width >= 2 * HELP_COLUMN_WIDTH)
		area.height = MIN_OF(area.height, 12);
	draw_help_line(area, number++, "Up Down", "move; also PgUp and PgDn");
	draw_help_line(area, number++, "Home End", "go to the first or last");
	for (const struct keys_action *action = keys_actions; action->run != NULL; action++)
		draw_help_line(area, number++, action->shown, action->help);
}

/* ---- The footer ---- */

/* Draws a key and its word, if they leave `reserved` columns. Advances `at`. */
static void draw_key(struct draw_area *at, const char *key, const char *word, size_t reserved)
{
	const size_t key_width = fit_width(key), width = key_width + 1 + fit_width(word);

	if (at->column + width + reserved > at->width)
		return;
	draw_text(one_row(at->row, at->column, key_width), (struct style){.reverse = true}, key,
		FIT_CLIP);
	draw_text(one_row(at->row, at->column + key_width + 1, width - key_width - 1),
		(struct style){0}, word, FIT_CLIP);
	at->column += width + 2;
}

/* Returns the rows taken: two on a screen too narrow for one and tall enough to spare it. */
static size_t draw_pane_keys(struct draw_area at, size_t height)
{
	const size_t reserved = strlen("  ? help  q quit");
	size_t total = reserved;

	for (const struct keys_action *action = keys_actions; action->run != NULL; action++)
		if (action->brief != NULL)
			total += strlen(action->shown) + strlen(action->brief) + 3;

	const size_t rows = total > at.width && height >= 16 ? 2 : 1;
	const size_t last_row = at.row;
	at.row -= rows - 1;
	for (const struct keys_action *action = keys_actions; action->run != NULL; action++) {
		if (action->brief == NULL)
			continue;
		if (at.row < last_row &&
			at.column + strlen(action->shown) + 1 + strlen(action->brief) > at.width)
			at = one_row(last_row, 0, at.width);
		draw_key(&at, action->shown, action->brief, at.row == last_row ? reserved : 0);
	}
	if (at.row < last_row)
		at = one_row(last_row, 0, at.width);
	draw_key(&at, "?", "help", 0);
	draw_key(&at, "q", "quit", 0);
	return rows;
}

static char *question_line(const struct browser *browser)
{
	if (browser->mode == BROWSER_CONFIRM)
		return xasprintf("%s (y/n) ", browser->question);
	return xasprintf("%s %.*s", browser->question, (int)browser->input.len,
		browser->input.len > 0 ? (const char *)browser->input.data : "");
}

static size_t draw_last_rows(const struct browser *browser, struct draw_area at, size_t height)
{
	if (browser->mode == BROWSER_PANES)
		return draw_pane_keys(at, height);
	if (browser->mode == BROWSER_HELP) {
		draw_key(&at, "Any key", "back", 0);
	} else if (browser->mode == BROWSER_VIEW) {
		draw_key(&at, "q", "back", 0);
		draw_key(&at, "f", browser->viewer.following ? "stop following" : "follow", 0);
		draw_key(&at, "Arrows PgUp PgDn Home End", "move", 0);
	} else {
		char *line = question_line(browser);

		at.width--;
		draw_text(at, (struct style){.bold = true}, line,
			browser->mode == BROWSER_CONFIRM ? FIT_KEEP_ENDS : FIT_KEEP_TAIL);
		free(line);
	}
	return 1;
}

static void wrap(struct strlist *lines, const char *text, size_t width)
{
	while (*text != '\0') {
		size_t len = MAX_OF(fit_prefix(text, width), 1), to_space = len;

		while (text[len] != '\0' && to_space > 0 && text[to_space] != ' ')
			to_space--;
		if (to_space > 0)
			len = to_space;
		strlist_take(lines, xstrndup(text, len));
		text += len + (text[len] == ' ');
	}
}

/* Draws the newest ones in `room` rows above `at`, and returns how many it used. */
static size_t draw_messages(const struct browser *browser, struct draw_area at, size_t room)
{
	size_t used = 0;

	for (size_t i = browser->messages.count; i-- > 0 && used < room;) {
		const struct browser_message *message = &browser->messages.items[i];
		char *escaped = text_escape(message->text);
		struct strlist lines = {0};

		wrap(&lines, escaped, at.width);
		for (size_t line = MIN_OF(lines.count, room - used); line-- > 0;) {
			used++;
			draw_text(one_row(at.row - used, 0, at.width),
				(struct style){.colour = message->bad ? DRAW_RED : DRAW_PLAIN,
					.bold = true},
				lines.items[line], FIT_CLIP);
		}
		strlist_free(&lines);
		free(escaped);
	}
	return used;
}

static void draw_progress(const struct browser *browser, const char *progress, struct draw_area at)
{
	char *line = browser->long_tasks > 1
		? xasprintf("%s (%zu more waiting)", progress != NULL ? progress : "working",
			  browser->long_tasks - 1)
		: xstrdup(progress != NULL ? progress : "working");
	const size_t key_width = MIN_OF(strlen("x stop  "), at.width);

	draw_key(&at, "x", "stop", 0);
	draw_text(one_row(at.row, key_width, at.width - key_width),
		(struct style){.colour = DRAW_GREEN}, line, FIT_KEEP_ENDS);
	free(line);
}

/* From the foot of `area` upwards. Returns how many rows it took. */
static size_t draw_footer(
	const struct browser *browser, const char *progress, struct draw_area area)
{
	size_t used = draw_last_rows(browser, one_row(area.height - 1, 0, area.width), area.height);

	if (browser->long_tasks > 0 && used < area.height) {
		used++;
		draw_progress(browser, progress, one_row(area.height - used, 0, area.width));
	}
	return used +
		draw_messages(browser, one_row(area.height - used, 0, area.width),
			(area.height - used) / 2);
}

/* Leaves the terminal's cursor after the text that is being typed, or hides it. */
static void draw_cursor(const struct browser *browser, struct draw_area area)
{
	const bool typing = browser->mode >= BROWSER_CONFIRM;

	(void)curs_set(typing);
	if (!typing)
		return;

	char *line = question_line(browser);
	char *escaped = text_escape(line);
	(void)move((int)area.height - 1, (int)MIN_OF(fit_width(escaped), area.width - 1));
	free(escaped);
	free(line);
}

void draw_browser(struct browser *browser, const char *progress)
{
	const struct draw_area screen = {.height = (size_t)LINES, .width = (size_t)COLS};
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
