/* What the terminal can show, and the one line at its foot that is redrawn in place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "ccsync/base/log.h"

/* True for a terminal that understands escape sequences. */
bool terminal_is_capable(int fd);
/* The same, unless NO_COLOR is set. */
bool terminal_takes_colour(int fd);
/* 80 if it is not known. */
size_t terminal_columns(int fd);

/* Replaces the status line on standard error. It is erased before a note and on a fatal signal. */
void terminal_show_status(const char *line);
void terminal_erase_status(void);
/* Erases it at the end of the work that it shows. */
void terminal_end_status(void);

/* True if standard input and standard error are a terminal. */
bool terminal_can_ask(void);
/* Asks there. Only "y" or "yes" agrees. */
bool terminal_confirm(const char *question);

/* The log listener of a command: prints on standard error, in place of the status line. */
void terminal_print_event(void *context, const struct log_event *event);
