/* What commands print. Results go to standard output; notes go through base/log.h. */
#pragma once

#include "ccsync/base/error.h"
#include "cli/json.h"

enum output_colour {
	COLOUR_NONE,
	COLOUR_BOLD,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_YELLOW,
	COLOUR_BLUE
};

/* For main. output_finish returns the exit status: `status`, unless a write failed. */
void output_start(bool json);
int output_finish(int status);

/*
 * Each call below writes at once. When the reader of standard output has gone, the program ends as
 * if by SIGPIPE.
 */

/* One line of results, escaped for the terminal. Prints nothing with --json. */
PRINTF_LIKE(1, 2) void output_line(const char *format, ...);
/* The same in colour, if standard output is a terminal and NO_COLOR is not set. */
PRINTF_LIKE(2, 3) void output_coloured(enum output_colour colour, const char *format, ...);
/*
 * A file's text, in pieces of any size: exact bytes into a pipe, with harmful controls escaped on a
 * terminal. Prints nothing with --json.
 */
void output_content(const void *bytes, size_t n);

/* Something that cannot be undone, to be said on standard error if the results cannot be written.
 */
PRINTF_LIKE(1, 2) void output_if_lost(const char *format, ...);

bool output_wants_json(void);
/* With --json, prints the object on one line. Releases it either way. */
void output_json(json_t *object);

/*
 * Prints the error and its next step on standard error, and returns its exit status. If a command
 * run with --json ends without having printed an object, its last error is printed as one.
 */
int output_error(const struct error *err);
/* That status alone. */
int output_status(enum error_kind kind);
