/* Which hosts, remote names and destination paths are acceptable. Errors are ERROR_USAGE. */
#pragma once

#include "ccsync/base/error.h"

/* [USER@]HOST that ssh cannot take for an option, nor a shell for more than a word. */
bool names_check_host(const char *host, struct error *err);
/* A remote's name, which is also that of folders. */
bool names_check_remote(const char *name, struct error *err);
/* The name of one folder, given as `what` ("--group"). */
bool names_check_folder(const char *what, const char *name, struct error *err);

/* What follows "USER@". */
const char *names_bare_host(const char *host);
/* A valid remote name for the host, which belongs to `site` if that is not NULL. */
char *names_remote_for(const char *host, const char *site);

/* Turns a destination as written into an absolute path, or one relative to the home folder. */
bool names_parse_path(const char *written, char **path, struct error *err);
/* The reverse, with "~/". The caller frees it. */
char *names_show_path(const char *path);

/* Sets the next step to the choice that is nearest to `word`, or to all of them. Returns false. */
bool names_suggest(const char *word, const char *const *choices, size_t count, struct error *err);
