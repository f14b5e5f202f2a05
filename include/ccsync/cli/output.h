/* What commands print. Results go to standard output; notes go through base/log.h. */
#pragma once

#include <jansson.h>

#include "ccsync/base/error.h"

enum colour { COLOUR_NONE, COLOUR_BOLD, COLOUR_RED, COLOUR_GREEN, COLOUR_YELLOW, COLOUR_BLUE };

/* One line of results, escaped for the terminal. Prints nothing with --json. */
PRINTF_LIKE(1, 2) void output_line(const char *format, ...);
/* The same in colour, if standard output is a terminal and NO_COLOR is not set. */
PRINTF_LIKE(2, 3) void output_coloured(enum colour colour, const char *format, ...);
/* A file's text: exact bytes into a pipe, with harmful controls escaped on a terminal. */
void output_content(const void *bytes, size_t n);

/* With --json, prints the object on one line. Releases it either way. */
void output_json(json_t *object);
/* A JSON string for any bytes: each one that is not UTF-8 is printed as \udc80 to \udcff. */
json_t *json_text(const char *text);

/*
 * Prints the error and its next step on standard error, and returns its exit status. If a command
 * run with --json ends without having printed an object, its last error is printed as one.
 */
int output_error(const struct error *err);
