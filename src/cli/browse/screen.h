/* Runs a browser on the terminal until the user quits. */
#pragma once

#include "cli/browse/browser.h"

/* Fails if the terminal will not do, or if an edit could not be saved while quitting. */
bool screen_run(struct browser *browser, const struct endpoint *endpoint, struct error *err);
