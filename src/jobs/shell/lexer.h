/* Splits shell text into words and operators, well enough to find the paths in a job script. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/strlist.h"

enum lexer_token {
	LEXER_END,
	LEXER_WORD,
	LEXER_WRITE, /* a word after > or >> */
	LEXER_OPEN,  /* the start of a subshell */
	LEXER_BREAK, /* whatever else ends a command */
};

/* Start it with `next` alone set. */
struct lexer {
	const char *next;
	struct buf word;              /* without its quotes */
	struct strlist names, values; /* variables to fill in; others stay as $NAME */
	char *here_end;               /* of the here-document that starts after this line */
};

enum lexer_token lexer_next(struct lexer *lexer);
/* Notes that the script sets a variable. One that is set twice is no longer known. */
void lexer_assign(struct lexer *lexer, const char *name, size_t len, const char *value);
/* The length of the variable's name that `text` starts with. */
size_t lexer_name_len(const char *text);
void lexer_free(struct lexer *lexer);
