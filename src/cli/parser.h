/* Reads a command line one word at a time, so that completion can ask what comes next. */
#pragma once

#include "cli/command.h"

struct parser {
	const struct command *const *table;
	struct invocation call;
	const struct command_option *pending; /* the option whose value comes next */
	bool foreign_pending;                 /* the same for another program's option */
	bool options_ended;
	bool help;           /* the first word was "help" */
	const char *after_r; /* what followed the letter of -R in its word, or NULL */
	bool failed;
	struct error error; /* the first mistake. Later words are still read, for --json */
};

/* `word` must outlive the parser. */
void parser_feed(struct parser *parser, const char *word);
/* Fails if a word was wrong, or if a value or an operand is missing. */
bool parser_finish(struct parser *parser, struct error *err);
void parser_free(struct parser *parser);

/* The option that "--NAME" means to the command, which may be NULL; or NULL. */
const struct command_option *parser_long_option(
	const struct command *command, const char *name, size_t len);
/* Adds "--NAME" for each option that the command, which may be NULL, takes. */
void parser_option_names(const struct command *command, struct strlist *names);
