#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/parser.h"

static bool takes_value(const char *option)
{
	return strcmp(option, "-q") == 0 || strcmp(option, "--comment") == 0;
}

static const struct command_option options[] = {
	{"dry-run", 'n', NULL, ""}, {"force", 0, NULL, ""}, {"output", 'o', "DIR", ""}, {0}};
static const struct command_option foreign_options[] = {{"wait", 0, NULL, ""}, {0}};
static const struct command_option hiding_options[] = {{"human", 'h', NULL, ""}, {0}};

static const struct command mixed = {.name = "mixed", .options = options, .max_operands = 2};
static const struct command first = {.name = "first",
	.options = hiding_options,
	.max_operands = OPERANDS_ANY,
	.style = PARSE_OPTIONS_FIRST};
static const struct command foreign = {.name = "foreign",
	.operands = "SCRIPT",
	.options = foreign_options,
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.style = PARSE_FOREIGN,
	.foreign_takes_value = takes_value};
static const struct command *const table[] = {&mixed, &first, &foreign, NULL};

static struct parser parser;
static struct error err;
static char words[256];

static void release(void)
{
	parser_free(&parser);
}

TestSuite(parser, .fini = release);

static bool parse(const char *line)
{
	parser_free(&parser);
	parser.table = table;
	(void)snprintf(words, sizeof(words), "%s", line);
	for (char *word = strtok(words, " "); word != NULL; word = strtok(NULL, " "))
		parser_feed(&parser, word);
	return parser_finish(&parser, &err);
}

static void assert_list(const struct strlist *list, const char *expected)
{
	char *joined = strlist_join(list, " ");

	cr_assert_str_eq(joined, expected);
	free(joined);
}

Test(parser, options_mix_with_operands_and_may_precede_the_command)
{
	cr_assert(parse("-R fir mixed a --force - --json"));
	cr_assert_str_eq(parser.call.remote, "fir");
	cr_assert(parser.call.json && invocation_has(&parser.call, "force"));
	cr_assert_not(invocation_has(&parser.call, "dry-run"));
	assert_list(&parser.call.operands, "a -");
}

Test(parser, a_value_is_taken_in_every_spelling_and_the_last_one_wins)
{
	const char *const lines[] = {"mixed -o -x=1", "mixed -o-x=1", "mixed -no-x=1",
		"mixed -no -x=1", "mixed --output=-x=1", "mixed -o y --output -x=1"};

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		cr_assert(parse(lines[i]), "%s", lines[i]);
		cr_assert_str_eq(invocation_value(&parser.call, "output"), "-x=1");
	}
}

Test(parser, two_dashes_end_the_options_once)
{
	cr_assert(parse("mixed -- --force --"));
	assert_list(&parser.call.operands, "--force --");
}

Test(parser, the_first_operand_can_end_the_options)
{
	cr_assert(parse("first -v ls -q -- --help"));
	cr_assert(invocation_has(&parser.call, "verbose"));
	assert_list(&parser.call.operands, "ls -q -- --help");
}

Test(parser, a_commands_letter_hides_the_global_one)
{
	cr_assert(parse("first -h"));
	cr_assert(invocation_has(&parser.call, "human"));
	cr_assert_not(invocation_has(&parser.call, "help"));
}

Test(parser, another_programs_options_are_passed_on_with_their_values)
{
	cr_assert(parse(
		"foreign -q debug -v --comment --json --wait --wait-all-nodes=1 -Rfir s --wait"));
	assert_list(&parser.call.foreign, "-q debug -v --comment --json --wait-all-nodes=1");
	assert_list(&parser.call.operands, "s --wait");
	cr_assert_str_eq(parser.call.remote, "fir");
	cr_assert_not(parser.call.json || invocation_has(&parser.call, "quiet"));
}

Test(parser, each_mistake_is_named_with_a_next_step)
{
	const char *const cases[][3] = {
		{"mxied", "no command \"mxied\"", "`mixed`?"},
		{"zzzzzz mixed", "no command \"zzzzzz\"", "`ccsync --help`"},
		{"mixed --froce", "no option --froce", "`--force`?"},
		{"mixed --forc", "no option --forc", "`--force`?"},
		{"mixed -force", "no option -force", "`--force`?"},
		{"mixed -nx", "no option -x", "`ccsync mixed --help`"},
		{"--force mixed", "go after its name", "`ccsync --help`"},
		{"mixed --force=no", "takes no value", "--help"},
		{"mixed -o", "needs a value: DIR", "--help"},
		{"mixed a b c", "\"c\" is one argument too many", "--help"},
		{"foreign", "needs SCRIPT", "--help"},
		{"foreign -q", "-q needs a value", "--help"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		cr_assert_not(parse(cases[i][0]), "%s", cases[i][0]);
		cr_assert_eq(err.kind, ERROR_USAGE);
		cr_assert(strstr(err.message, cases[i][1]), "%s", err.message);
		cr_assert(strstr(err.hint, cases[i][2]), "%s: %s", cases[i][0], err.hint);
	}
}

Test(parser, json_is_seen_after_a_mistake)
{
	cr_assert_not(parse("mixed --nonsense --json"));
	cr_assert(parser.call.json);
}

Test(parser, help_needs_no_operands)
{
	cr_assert(parse("foreign --help"));
	cr_assert(parse("help foreign") && parser.help && parser.call.command == &foreign);
}
