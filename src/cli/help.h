/* The command table as text for a terminal. The manual is built from the same pieces. */
#pragma once

#include "ccsync/base/buf.h"
#include "cli/command.h"

extern const char help_tagline[];
/* From a new project to a job's log. Ends with an empty one. */
extern const struct command_example help_first_steps[];

/* "ccsync push [OPTION...] [PATH...]", and "-o, --output DIR". The caller frees them. */
char *help_synopsis(const struct command *command);
char *help_option_label(const struct command_option *spec);

/* These append lines of at most `columns`, where the words allow. */
void help_overview(struct buf *out, const struct command *const *table, size_t columns);
void help_command(struct buf *out, const struct command *command, size_t columns);
