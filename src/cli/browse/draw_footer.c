/* The foot of the screen: the keys or a question, and above them progress and messages. */
#include <curses.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/text.h"
#include "ccsync/cli/browse/actions.h"
#include "ccsync/cli/browse/draw.h"

/* Draws a key and its word, if they leave `spare` columns. Advances `at`. */
static void draw_key(struct draw_area *at, const char *key, const char *word, size_t spare)
{
	const size_t key_width = fit_width(key), width = key_width + 1 + fit_width(word);

	if (at->column + width + spare > at->width)
		return;
	draw_text((struct draw_area){at->row, at->column, 1, key_width},
		(struct pen){.reverse = true}, key, FIT_CLIP);
	draw_text((struct draw_area){at->row, at->column + key_width + 1, 1, width - key_width - 1},
		(struct pen){0}, word, FIT_CLIP);
	at->column += width + 2;
}

/* Returns the rows taken: two on a screen too narrow for one and tall enough to spare it. */
static size_t draw_pane_keys(struct draw_area at, size_t height)
{
	const size_t spare = strlen("  ? help  q quit");
	size_t total = spare;

	for (const struct browse_action *action = browser_actions; action->run != NULL; action++)
		if (action->brief != NULL)
			total += strlen(action->shown) + strlen(action->brief) + 3;

	const size_t rows = total > at.width && height >= 16 ? 2 : 1;
	const size_t last_row = at.row;
	at.row -= rows - 1;
	for (const struct browse_action *action = browser_actions; action->run != NULL; action++) {
		if (action->brief == NULL)
			continue;
		if (at.row < last_row &&
			at.column + strlen(action->shown) + 1 + strlen(action->brief) > at.width)
			at = (struct draw_area){last_row, 0, 1, at.width};
		draw_key(&at, action->shown, action->brief, at.row == last_row ? spare : 0);
	}
	if (at.row < last_row)
		at = (struct draw_area){last_row, 0, 1, at.width};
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
		draw_text(at, (struct pen){.bold = true}, line,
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
			draw_text((struct draw_area){at.row - used, 0, 1, at.width},
				(struct pen){message->bad ? INK_RED : INK_PLAIN, .bold = true},
				lines.items[line], FIT_CLIP);
		}
		strlist_free(&lines);
		free(escaped);
	}
	return used;
}

static void draw_work(const struct browser *browser, const char *progress, struct draw_area at)
{
	char *line = browser->jobs > 1
		? xasprintf("%s (%zu more waiting)", progress != NULL ? progress : "working",
			  browser->jobs - 1)
		: xstrdup(progress != NULL ? progress : "working");
	const size_t key_width = MIN_OF(strlen("x stop  "), at.width);

	draw_key(&at, "x", "stop", 0);
	draw_text((struct draw_area){at.row, key_width, 1, at.width - key_width},
		(struct pen){INK_GREEN}, line, FIT_KEEP_ENDS);
	free(line);
}

size_t draw_footer(const struct browser *browser, const char *progress, struct draw_area area)
{
	size_t used = draw_last_rows(
		browser, (struct draw_area){area.height - 1, 0, 1, area.width}, area.height);

	if (browser->jobs > 0 && used < area.height) {
		used++;
		draw_work(browser, progress,
			(struct draw_area){area.height - used, 0, 1, area.width});
	}
	return used +
		draw_messages(browser, (struct draw_area){area.height - used, 0, 1, area.width},
			(area.height - used) / 2);
}

void draw_cursor(const struct browser *browser, struct draw_area area)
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
