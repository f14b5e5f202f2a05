/* What --help prints. */
#include "cli/help.h"

#include <stdlib.h>
#include <string.h>

#include "cli/parser.h"

enum { COMMAND_INDENT = 14, OPTION_INDENT = 26, EXAMPLE_INDENT = 6 };

const char help_tagline[] = "push code to a Slurm cluster, submit jobs and fetch their logs";

const struct command_example help_first_steps[] = {
	{"ccsync init alice@narval", "set up this folder for a cluster"},
	{"ccsync submit train.sh", "push what has changed, and submit a job"},
	{"ccsync pull-logs --wait", "wait for the job, and fetch its log"},
	{0},
};

char *help_synopsis(const struct command *command)
{
	const bool has_operands = command->operands != NULL && command->operands[0] != '\0';

	return xasprintf("ccsync %s [OPTION...]%s%s", command->name, has_operands ? " " : "",
		has_operands ? command->operands : "");
}

char *help_option_label(const struct command_option *spec)
{
	struct buf label = {0};

	if (spec->letter != 0)
		buf_printf(&label, "-%c, ", spec->letter);
	buf_printf(&label, "--%s", spec->name);
	if (spec->value != NULL)
		buf_printf(&label, " %s", spec->value);
	return buf_detach(&label);
}

/* Continues a line that already has `indent` columns. */
static void add_wrapped(struct buf *out, const char *text, size_t indent, size_t columns)
{
	size_t column = indent;

	while (*text != '\0') {
		const size_t len = strcspn(text, " \n");

		if (column > indent && column + 1 + len > columns) {
			buf_printf(out, "\n%*s", (int)indent, "");
			column = indent;
		} else if (column > indent) {
			buf_u8(out, ' ');
			column++;
		}
		buf_add(out, text, len);
		column += len;
		text += len;
		if (*text == '\n') {
			buf_u8(out, '\n');
			column = indent;
		}
		text += *text != '\0';
	}
	buf_u8(out, '\n');
}

static void add_row(
	struct buf *out, const char *label, const char *text, size_t indent, size_t columns)
{
	if (2 + strlen(label) + 2 > indent)
		buf_printf(out, "  %s\n%*s", label, (int)indent, "");
	else
		buf_printf(out, "  %-*s", (int)indent - 2, label);
	add_wrapped(out, text, indent, columns);
}

static void add_options(struct buf *out, const struct command_option *spec, size_t columns)
{
	for (; spec->name != NULL; spec++) {
		char *label = help_option_label(spec);
		char *aligned = xasprintf("%s%s", spec->letter != 0 ? "" : "    ", label);

		add_row(out, aligned, spec->help, OPTION_INDENT, columns);
		free(aligned);
		free(label);
	}
}

static void add_examples(struct buf *out, const struct command_example *example, size_t columns)
{
	for (; example->line != NULL; example++)
		add_row(out, example->line, example->help, EXAMPLE_INDENT, columns);
}

void help_overview(struct buf *out, const struct command *const *table, size_t columns)
{
	buf_printf(out, "ccsync: %s\n\nUsage: ccsync COMMAND [OPTION...] [ARGUMENT...]\n",
		help_tagline);
	for (; *table != NULL; table++) {
		const char *heading = command_group_heading(*table);

		if (heading != NULL)
			buf_printf(out, "\n%s:\n", heading);
		add_row(out, (*table)->name, (*table)->summary, COMMAND_INDENT, columns);
	}
	buf_add_text(out, "\nOptions:\n");
	add_options(out, command_global_options, columns);
	buf_add_text(out, "\nTo start:\n");
	add_examples(out, help_first_steps, columns);
	buf_add_text(out, "\n`ccsync COMMAND --help` has each command's options and examples.\n");
}

static void add_global_names(struct buf *out, const struct command *command, size_t columns)
{
	struct buf names = {0};

	for (const struct command_option *spec = command_global_options; spec->name != NULL; spec++)
		if (parser_long_option(command, spec->name, strlen(spec->name)) == spec)
			buf_printf(&names, "%s--%s",
				names.len > 0 ? ", " : "`ccsync --help` explains ", spec->name);
	buf_u8(&names, '.');
	buf_u8(out, '\n');
	add_wrapped(out, buf_string(&names), 0, columns);
	buf_free(&names);
}

void help_command(struct buf *out, const struct command *command, size_t columns)
{
	char *synopsis = help_synopsis(command);

	buf_printf(out, "Usage: %s\n\n", synopsis);
	add_wrapped(out, command->description, 0, columns);
	if (command->options != NULL) {
		buf_add_text(out, "\nOptions:\n");
		add_options(out, command->options, columns);
	}
	if (command->examples != NULL) {
		buf_add_text(out, "\nExamples:\n");
		add_examples(out, command->examples, columns);
	}
	add_global_names(out, command, columns);
	free(synopsis);
}
