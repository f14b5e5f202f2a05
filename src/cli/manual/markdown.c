/* The manual as Markdown. */
#include <string.h>

#include "cli/manual.h"

static void add_text(struct buf *out, const char *text, bool typed, bool in_table)
{
	for (; *text != '\0'; text++) {
		typed = typed != (*text == '`');
		if ((in_table && *text == '|') || (!typed && strchr("\\*<~", *text) != NULL))
			buf_u8(out, '\\');
		buf_u8(out, (uint8_t)*text);
	}
}

static void begin(struct buf *out, const struct command *const *table)
{
	buf_add_text(out,
		"<!-- Made from the command table by `ninja -C build manual`. Edit "
		"src/cli/commands/ instead. -->\n# Commands\n\n"
		"`ccsync COMMAND --help` and `man ccsync` say the same as this page.\n");
	for (; *table != NULL; table++) {
		const char *heading = command_group_heading(*table);

		if (heading != NULL)
			buf_printf(out, "\n| %s | |\n|---|---|\n", heading);
		buf_printf(out, "| [%s](#%s) | ", (*table)->name, (*table)->name);
		add_text(out, (*table)->summary, false, true);
		buf_add_text(out, " |\n");
	}
}

static void section(struct buf *out, const char *title)
{
	buf_printf(out, "\n## %s\n", title);
}

static void command(struct buf *out, const char *name, const char *synopsis)
{
	buf_printf(out, "\n### %s\n\n`%s`\n", name, synopsis);
}

static void paragraphs(struct buf *out, const char *text)
{
	buf_u8(out, '\n');
	add_text(out, text, false, false);
	buf_u8(out, '\n');
}

static void list(struct buf *out, const char *heading)
{
	buf_printf(out, "\n| %s | Meaning |\n|---|---|\n", heading);
}

static void term(struct buf *out, const char *literal, const char *meaning)
{
	buf_add_text(out, "| `");
	add_text(out, literal, true, true);
	buf_add_text(out, "` | ");
	add_text(out, meaning, false, true);
	buf_add_text(out, " |\n");
}

static void examples(struct buf *out, const struct command_example *first)
{
	size_t width = 0;

	for (const struct command_example *example = first; example->line != NULL; example++)
		width = MAX_OF(width, strlen(example->line));
	buf_add_text(out, "\n```sh\n");
	for (const struct command_example *example = first; example->line != NULL; example++)
		buf_printf(out, "%-*s  # %s\n", (int)width, example->line, example->help);
	buf_add_text(out, "```\n");
}

const struct manual_format manual_markdown = {.begin = begin,
	.section = section,
	.command = command,
	.paragraphs = paragraphs,
	.list = list,
	.term = term,
	.examples = examples};
