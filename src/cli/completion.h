/* Tab completion. The scripts in packaging/completion/ run "ccsync __complete WORD...". */
#pragma once

#include <stddef.h>

#define COMPLETION_COMMAND "__complete"

/*
 * `words` follow the program's name, and the last is the one being typed. Prints "files" if the
 * shell should offer local files too, and "words" otherwise. Each further line is a whole word,
 * perhaps with a tab and its meaning. Never logs in.
 */
int completion_run(size_t count, char *const *words);
