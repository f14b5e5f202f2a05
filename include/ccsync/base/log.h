/* Notes on standard error. Each is one line, and is escaped for the terminal. Thread-safe. */
#pragma once

#include <stdbool.h>

#include "ccsync/base/alloc.h"

enum log_level { LOG_LEVEL_WARNING, LOG_LEVEL_NOTE, LOG_LEVEL_VERBOSE };

/* Shows this level and those before it. -q is LOG_LEVEL_WARNING, -v is LOG_LEVEL_VERBOSE. */
void log_set_level(enum log_level level);
bool log_shows(enum log_level level);

/* Sends the escaped lines to `write` instead, for code that owns the screen. NULL undoes it. */
void log_redirect(
	void (*write)(void *context, enum log_level level, const char *line), void *context);

PRINTF_LIKE(1, 2) void log_warning(const char *format, ...);
PRINTF_LIKE(1, 2) void log_note(const char *format, ...);
PRINTF_LIKE(1, 2) void log_verbose(const char *format, ...);
/* As urgent as a warning, but without that word before it. */
PRINTF_LIKE(1, 2) void log_plain(const char *format, ...);
