/*
 * What the code has to tell the user while it works, as events. Nothing is printed here: the
 * program sets a listener, which may print them, draw them or keep them. Thread-safe.
 */
#pragma once

#include <stdbool.h>

#include "ccsync/base/alloc.h"
#include "ccsync/base/strlist.h"

enum log_level { LOG_LEVEL_WARNING, LOG_LEVEL_NOTE, LOG_LEVEL_VERBOSE };

struct log_event {
	enum log_level level;
	const char *label; /* "warning: " or "", to be shown before the line */
	const char *line;  /* escaped for a terminal; only lent */
};

struct log_listener {
	void (*receive)(void *context, const struct log_event *event); /* NULL drops the events */
	void *context;
};

/* Returns the listener that it replaces. A listener is called by one thread at a time. */
struct log_listener log_listen(struct log_listener listener);

/* Emits this level and those before it. -q is LOG_LEVEL_WARNING, -v is LOG_LEVEL_VERBOSE. */
void log_set_level(enum log_level level);
bool log_shows(enum log_level level);
/* "a, b, c and 4 more": the first ten items, or all with -v. The caller frees it. */
char *log_list(const struct strlist *list);

PRINTF_LIKE(1, 2) void log_warning(const char *format, ...);
PRINTF_LIKE(1, 2) void log_note(const char *format, ...);
PRINTF_LIKE(1, 2) void log_verbose(const char *format, ...);
/* As urgent as a warning, but without that word before it. */
PRINTF_LIKE(1, 2) void log_plain(const char *format, ...);
