/* What each key does in the panes. The same table gives the help and the line of keys. */
#pragma once

#include "ccsync/cli/browse/browser.h"

struct browse_action {
	int keys[3];       /* unused ones are 0 */
	const char *shown; /* the keys, for people */
	const char *brief; /* a word for the line of keys, or NULL */
	const char *help;
	void (*run)(struct browser *browser);
};

/* Ends with an empty one. */
extern const struct browse_action browser_actions[];

/* Acts on a line of text that was entered in the given mode. */
void actions_answer(struct browser *browser, enum browser_mode mode, const char *text);
/* Acts on a yes. */
void actions_confirm(struct browser *browser);
