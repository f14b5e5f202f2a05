/* Paints the browser with curses. */
#pragma once

#include "ccsync/cli/browse/browser.h"
#include "ccsync/cli/browse/fit.h"

/* Call it once curses has started. */
void draw_prepare(void);
/* Scrolls what it must, and sets `page`. `progress` is the running copy's bar, or NULL. */
void draw_browser(struct browser *browser, const char *progress);

/* For the parts of the screen. */

enum ink { INK_PLAIN, INK_RED, INK_GREEN, INK_YELLOW, INK_BLUE, INK_CYAN, INK_COUNT };

struct pen {
	enum ink ink;
	bool bold, reverse, underline;
};

struct draw_area {
	size_t row, column, height, width;
};

/* Escapes the text, and fills one row of `width` columns with it. */
void draw_text(struct draw_area at, struct pen pen, const char *text, enum fit_rule rule);
void draw_pane(struct browser *browser, enum side side, struct draw_area area);
/* The marks with their meanings, on one row. */
void draw_legend(struct draw_area area);
/* From the foot of `area` upwards. Returns how many rows they took. */
size_t draw_footer(const struct browser *browser, const char *progress, struct draw_area area);
/* Leaves the terminal's cursor after the text that is being typed, or hides it. */
void draw_cursor(const struct browser *browser, struct draw_area area);
