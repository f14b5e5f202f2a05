/* The words that completion offers for what has been typed so far. */
#pragma once

#include "ccsync/base/buf.h"
#include "cli/command.h"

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
void offers_add_kind(struct offers *offers, enum command_argument kind);
