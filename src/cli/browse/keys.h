/* The browser's keys. The table of actions also gives the help and the line of keys. */
#pragma once

#include "cli/browse/browser.h"

/* Any other key is its byte. */
enum keys_code {
	KEYS_TAB = '\t',
	KEYS_ENTER = '\n',
	KEYS_KILL_LINE = 0x15,
	KEYS_ESCAPE = 0x1b,
	KEYS_BACKSPACE = 0x7f,
	KEYS_UP = 0x100,
	KEYS_DOWN,
	KEYS_LEFT,
	KEYS_RIGHT,
	KEYS_PAGE_UP,
	KEYS_PAGE_DOWN,
	KEYS_HOME,
	KEYS_END,
	KEYS_DELETE,
};

struct keys_action {
	int keys[3];       /* unused ones are 0 */
	const char *shown; /* the keys, for people */
	const char *brief; /* a word for the line of keys, or NULL */
	const char *help;
	void (*run)(struct browser *browser);
};

/* For the panes. Ends with an empty one. */
extern const struct keys_action keys_actions[];

void keys_handle(struct browser *browser, int key);
