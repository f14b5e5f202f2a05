/* Works out what kind of word is being typed, and prints the offers. */
#include "cli/completion.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "cli/completion/offers.h"
#include "cli/output.h"
#include "cli/parser.h"

/* The user's shell is frozen until the answer comes. */
enum { TIMEOUT_SECONDS = 5 };

static void offer_option_names(struct offers *offers)
{
	struct strlist names = {0};

	parser_option_names(offers->call->command, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i] + 2;

		offers_add(offers, names.items[i],
			parser_long_option(offers->call->command, name, strlen(name))->help);
	}
	strlist_free(&names);
}

static void offer_options(struct offers *offers)
{
	const size_t len = strcspn(offers->word, "=");

	if (offers->word[len] == '\0' || offers->word[1] != '-') {
		offer_option_names(offers);
		return;
	}

	const struct command_option *spec =
		parser_long_option(offers->call->command, offers->word + 2, len - 2);
	offers->value = offers->word + len + 1;
	if (spec != NULL)
		offers_add_kind(offers, spec->kind);
}

static void offer(struct offers *offers, const struct parser *parser)
{
	const struct command *command = parser->call.command;

	if (parser->pending != NULL) {
		offers_add_kind(offers, parser->pending->kind);
	} else if (parser->foreign_pending) {
		offers->files = true;
	} else if (!parser->options_ended && offers->word[0] == '-') {
		offer_options(offers);
	} else if (command == NULL) {
		for (const struct command *const *each = parser->table; *each != NULL; each++)
			offers_add(offers, (*each)->name, (*each)->summary);
	} else if (command->max_operands == OPERANDS_ANY ||
		parser->call.operands.count < (size_t)command->max_operands) {
		offers_add_kind(offers, command->operand_kind);
	}
}

static void give_up(int number)
{
	(void)number;
	_exit(STATUS_FAILED);
}

int completion_run(size_t count, char *const *words)
{
	const char *word = count > 0 ? words[count - 1] : "";
	struct parser parser = {.table = command_table};
	struct offers offers = {.call = &parser.call, .word = word, .value = word};

	(void)signal(SIGALRM, give_up);
	alarm(TIMEOUT_SECONDS);
	(void)log_listen((struct log_listener){0});
	for (size_t i = 0; i + 1 < count; i++)
		parser_feed(&parser, words[i]);
	offer(&offers, &parser);

	output_line("%s", offers.files ? "files" : "words");
	output_content(offers.lines.data, offers.lines.len);
	buf_free(&offers.lines);
	parser_free(&parser);
	return output_finish(STATUS_OK);
}
