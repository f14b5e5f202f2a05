/* The command line. Long options are never abbreviated, so that a new one breaks no script. */
#include "cli/parser.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/suggest.h"
#include "ccsync/base/text.h"

static bool is_foreign(const struct command *command)
{
	return command != NULL && command->foreign_takes_value != NULL;
}

/* Looks for the letter if there is one, and otherwise for the name. */
static const struct command_option *find_in(
	const struct command_option *spec, char letter, const char *name, size_t len)
{
	for (; spec != NULL && spec->name != NULL; spec++)
		if (letter != 0 ? spec->letter == letter
				: strlen(spec->name) == len && strncmp(spec->name, name, len) == 0)
			return spec;
	return NULL;
}

static bool is_kept_from_foreign(const struct command_option *global, char letter)
{
	if (letter != 0)
		return letter == 'R';
	return strcmp(global->name, "remote") == 0 || strcmp(global->name, "json") == 0 ||
		strcmp(global->name, "help") == 0;
}

static const struct command_option *find_option(
	const struct command *command, char letter, const char *name, size_t len)
{
	const struct command_option *own =
		command != NULL ? find_in(command->options, letter, name, len) : NULL;
	const struct command_option *global = find_in(command_global_options, letter, name, len);

	if (own != NULL || global == NULL)
		return own;
	return !is_foreign(command) || is_kept_from_foreign(global, letter) ? global : NULL;
}

const struct command_option *parser_long_option(
	const struct command *command, const char *name, size_t len)
{
	return find_option(command, 0, name, len);
}

void parser_option_names(const struct command *command, struct strlist *names)
{
	const struct command_option *lists[] = {
		command != NULL ? command->options : NULL, command_global_options};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (const struct command_option *spec = lists[i];
			spec != NULL && spec->name != NULL; spec++)
			if (parser_long_option(command, spec->name, strlen(spec->name)) == spec)
				strlist_take(names, xasprintf("--%s", spec->name));
}

/* Notes a mistake, unless there has been one. `meant` is what may have been meant, or NULL. */
static PRINTF_LIKE(3, 4) void fail(
	struct parser *parser, const char *meant, const char *format, ...)
{
	const struct command *command = parser->call.command;
	va_list ap;

	if (parser->failed)
		return;
	va_start(ap, format);
	char *message = xvasprintf(format, ap);
	va_end(ap);

	parser->failed = true;
	error_set(&parser->error, ERROR_USAGE, "`ccsync --help` lists the commands", "%s", message);
	if (meant != NULL)
		error_hint(&parser->error, "did you mean `%s`?", meant);
	else if (command != NULL)
		error_hint(&parser->error, "`ccsync %s --help` shows how to use it", command->name);
	free(message);
}

static const char *closest(const char *typed, const struct strlist *choices)
{
	return suggest_closest(typed, (const char *const *)choices->items, choices->count);
}

static void fail_option(struct parser *parser, const char *typed, size_t len)
{
	const struct command *command = parser->call.command;
	char *option = xstrndup(typed, len);
	struct strlist names = {0};

	parser_option_names(command, &names);
	if (command != NULL)
		fail(parser, closest(option, &names), "%s has no option %s", command->name, option);
	else
		fail(parser, closest(option, &names),
			"unknown option %s; a command's own options go after its name", option);
	strlist_free(&names);
	free(option);
}

static void add_option(struct parser *parser, const struct command_option *spec, const char *value)
{
	parser->pending = spec->value != NULL && value == NULL ? spec : NULL;
	if (parser->pending != NULL)
		return;
	*ARRAY_PUSH(&parser->call.options) = (struct invocation_option){spec, value};
	parser->call.remote = invocation_value(&parser->call, "remote");
	parser->call.json = invocation_has(&parser->call, "json");
}

static void feed_long(struct parser *parser, const char *word)
{
	const size_t len = strcspn(word, "=");
	const char *value = word[len] == '=' ? word + len + 1 : NULL;
	const struct command_option *spec =
		parser_long_option(parser->call.command, word + 2, len - 2);

	if (spec == NULL)
		fail_option(parser, word, len);
	else if (spec->value == NULL && value != NULL)
		fail(parser, NULL, "--%s takes no value", spec->name);
	else
		add_option(parser, spec, value);
}

/* "-force" is a long option short of a dash, and not five letters. */
static bool lacks_a_dash(const struct parser *parser, const char *word)
{
	return word[2] != '\0' &&
		parser_long_option(parser->call.command, word + 1, strlen(word + 1)) != NULL;
}

static void feed_letters(struct parser *parser, const char *word)
{
	for (const char *at = word + 1; *at != '\0'; at++) {
		const struct command_option *spec = find_option(parser->call.command, *at, NULL, 0);

		if (spec == NULL) {
			const char option[] = {'-', *at};

			if (lacks_a_dash(parser, word))
				fail_option(parser, word, strlen(word));
			else
				fail_option(parser, option, sizeof(option));
			return;
		}
		if (spec->value != NULL) {
			parser->after_r = *at == 'R' ? at + 1 : parser->after_r;
			add_option(parser, spec, at[1] != '\0' ? at + 1 : NULL);
			return;
		}
		add_option(parser, spec, NULL);
	}
}

static bool is_ours(const struct command *command, const char *word)
{
	if (word[1] == '-')
		return parser_long_option(command, word + 2, strcspn(word + 2, "=")) != NULL;
	return find_option(command, word[1], NULL, 0) != NULL;
}

static void feed_option(struct parser *parser, const char *word)
{
	const struct command *command = parser->call.command;

	if (is_foreign(command) && !is_ours(command, word)) {
		strlist_add(&parser->call.foreign, word);
		parser->foreign_pending = command->foreign_takes_value(word);
	} else if (word[1] == '-') {
		feed_long(parser, word);
	} else {
		feed_letters(parser, word);
	}
}

/* What people type from habit. Returns the command that does it, or NULL. */
static const char *command_for_habit(const char *word)
{
	static const char *const habits[][2] = {{"sync", "push"}, {"upload", "push"},
		{"download", "pull"}, {"fetch", "pull"}, {"log", "pull-logs"},
		{"logs", "pull-logs"}, {"watch", "push --watch"}, {"sbatch", "submit"},
		{"squeue", "jobs"}, {"scancel", "cancel"}, {"scp", "cp"}, {"login", "connect"},
		{"logout", "disconnect"}, {"version", "--version"}};

	for (size_t i = 0; i < COUNT_OF(habits); i++)
		if (strcmp(habits[i][0], word) == 0)
			return habits[i][1];
	return NULL;
}

static void feed_command(struct parser *parser, const char *word)
{
	struct strlist names = {0};

	if (strcmp(word, "help") == 0) {
		parser->help = true;
		return;
	}
	for (const struct command *const *command = parser->table; *command != NULL; command++) {
		if (strcmp((*command)->name, word) == 0)
			parser->call.command = *command;
		strlist_add(&names, (*command)->name);
	}
	if (parser->call.command == NULL) {
		const char *meant = command_for_habit(word);

		fail(parser, meant != NULL ? meant : closest(word, &names),
			"there is no command \"%s\"", word);
	}
	strlist_free(&names);
}

void parser_feed(struct parser *parser, const char *word)
{
	if (parser->pending != NULL) {
		add_option(parser, parser->pending, word);
	} else if (parser->foreign_pending) {
		strlist_add(&parser->call.foreign, word);
		parser->foreign_pending = false;
	} else if (!parser->options_ended && strcmp(word, "--") == 0) {
		parser->options_ended = parser->call.dashes = true;
	} else if (!parser->options_ended && word[0] == '-' && word[1] != '\0') {
		feed_option(parser, word);
	} else if (parser->call.command != NULL) {
		strlist_add(&parser->call.operands, word);
		if (parser->call.command->style == PARSE_OPTIONS_FIRST ||
			parser->call.command->style == PARSE_FOREIGN ||
			(parser->call.command->style == PARSE_HOST_THEN_COMMAND &&
				parser->call.operands.count > 1))
			parser->options_ended = true;
	} else if (!parser->failed) {
		feed_command(parser, word);
	}
}

static void check_operands(struct parser *parser, const struct command *command)
{
	const struct strlist *operands = &parser->call.operands;

	if (operands->count < (size_t)command->min_operands)
		fail(parser, NULL, "%s needs %s", command->name, command->operands);
	else if (command->max_operands != OPERANDS_ANY &&
		operands->count > (size_t)command->max_operands)
		fail(parser, NULL, "\"%s\" is one argument too many for %s",
			operands->items[command->max_operands], command->name);
}

/*
 * To the namesakes of the file commands, -R means "recursive". Here it would take a path, or the
 * letters after it, for the name of a remote.
 */
static bool means_recursive(const struct parser *parser)
{
	const struct command *command = parser->call.command;
	const char *value = parser->call.remote;

	if (command == NULL || command->operand_kind != ARGUMENT_REMOTE_PATH)
		return false;
	if (value != NULL && strchr(value, ':') != NULL)
		return true;
	if (parser->after_r == NULL)
		return false;
	for (const char *at = parser->after_r; *at != '\0'; at++)
		if (find_option(command, *at, NULL, 0) == NULL)
			return false;
	return parser->after_r[0] != '\0' || value == NULL || value[0] == '-';
}

/* A hint that left out the user's choice of remote would act on another one. */
static bool chose_remote_too(const struct invocation *call)
{
	size_t count = 0;

	for (size_t i = 0; i < call->options.count; i++)
		count += call->options.items[i].spec->letter == 'R';
	return count > 1;
}

static void fail_recursive(struct parser *parser)
{
	const struct invocation *call = &parser->call;
	const bool took_path = call->remote != NULL && strchr(call->remote, ':') != NULL;
	const char *first = call->operands.count > 0 ? call->operands.items[0] : ":";
	const char *path = took_path ? call->remote : first;
	const bool lists = strcmp(call->command->name, "ls") == 0;
	const char *below = text_ends_with(path, ":") || text_ends_with(path, "/") ? "**" : "/**";
	char *operand = xasprintf("%s%s", path, lists ? below : "");
	struct buf line = {0};

	fail(parser, NULL, "-R takes the name of a remote, and does not mean \"recursive\"");
	buf_printf(&line, "ccsync %s ", lists ? "ls" : "rm -r");
	text_quote_into(&line, operand);
	for (size_t i = !took_path; !lists && i < call->operands.count; i++) {
		buf_u8(&line, ' ');
		text_quote_into(&line, call->operands.items[i]);
	}
	if (!chose_remote_too(call) &&
		(lists || (strcmp(call->command->name, "rm") == 0 && strcmp(path, ":") != 0)))
		(void)suggest_command(&parser->error,
			lists ? "to list all that lies below it" : "to remove folders",
			buf_string(&line));
	buf_free(&line);
	free(operand);
}

static void check_one_remote(struct parser *parser)
{
	const struct invocation *call = &parser->call;

	for (size_t i = 0; i < call->options.count && !parser->failed; i++) {
		const struct invocation_option *given = &call->options.items[i];

		if (strcmp(given->spec->name, "remote") != 0 ||
			strcmp(given->value, call->remote) == 0)
			continue;
		fail(parser, NULL, "-R names both %s and %s, but a command works on one remote",
			given->value, call->remote);
		(void)error_hint(&parser->error, "run the command once for each remote");
	}
}

bool parser_finish(struct parser *parser, struct error *err)
{
	const struct invocation *call = &parser->call;
	const bool asks =
		parser->help || invocation_has(call, "help") || invocation_has(call, "version");

	if (!parser->failed && !asks && means_recursive(parser))
		fail_recursive(parser);
	if (!asks)
		check_one_remote(parser);
	if (parser->pending != NULL)
		fail(parser, NULL, "--%s needs a value: %s", parser->pending->name,
			parser->pending->value);
	if (parser->foreign_pending)
		fail(parser, NULL, "%s needs a value",
			call->foreign.items[call->foreign.count - 1]);
	if (call->command != NULL && !asks)
		check_operands(parser, call->command);
	if (parser->failed)
		*err = parser->error;
	return !parser->failed;
}

void parser_free(struct parser *parser)
{
	free(parser->call.options.items);
	strlist_free(&parser->call.operands);
	strlist_free(&parser->call.foreign);
	*parser = (struct parser){0};
}
