/* What the command line that accounting kept of a job says about its logs. No I/O here. */
#pragma once

#include "ccsync/base/buf.h"

/* The script that the line names, or NULL. The caller frees it. */
char *submit_line_script(const char *line);

/*
 * The patterns of the logs, by the line and the script's text, which may be empty. `*err` is "" if
 * both streams go to one file. The caller frees both.
 */
void submit_line_streams(const char *line, struct buf *text, bool array, char **out, char **err);
