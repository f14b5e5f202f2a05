/* Tab completion. The scripts in packaging/completion/ run "ccsync __complete WORD...". */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/cli/command.h"

#define COMPLETION_COMMAND "__complete"

/*
 * `words` follow the program's name, and the last is the one being typed. Prints "files" if the
 * shell should offer local files too, and "words" otherwise. Each further line is a whole word,
 * perhaps with a tab and its meaning. Never logs in.
 */
int completion_run(size_t count, char *const *words);

struct offers {
	const struct invocation *call;
	const char *word;  /* all of the word being typed */
	const char *value; /* its end: what follows "--option=", or all of it */
	bool files;
	struct buf lines;
};

/* Offers `value` if it starts with what was typed, and is plain text. `meaning` may be NULL. */
void offers_add(struct offers *offers, const char *value, const char *meaning);
/* Offers what an argument of this kind can be. */
void offers_add_kind(struct offers *offers, enum argument_kind kind);
