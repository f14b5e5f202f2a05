/* Paints the browser with curses. */
#pragma once

#include "cli/browse/browser.h"

/* Call it once curses has started. */
void draw_prepare(void);
/* Scrolls what it must, and sets `page`. `progress` is the running copy's bar, or NULL. */
void draw_browser(struct browser *browser, const char *progress);
