/* The manual with the man macros. */
#include <ctype.h>

#include "cli/help.h"
#include "cli/manual.h"

/* Keeps roff from obeying a character, or from turning it into a typographic one. */
static void add_character(struct buf *out, char character)
{
	static const char *const escapes[128] = {['\\'] = "\\e",
		['-'] = "\\-",
		['\''] = "\\(aq",
		['"'] = "\\(dq",
		['`'] = "\\(ga",
		['~'] = "\\(ti",
		['^'] = "\\(ha"};
	const uint8_t byte = (uint8_t)character;

	if (character == '.' && out->data[out->len - 1] == '\n')
		buf_add_text(out, "\\&");
	if (byte < COUNT_OF(escapes) && escapes[byte] != NULL)
		buf_add_text(out, escapes[byte]);
	else
		buf_u8(out, byte);
}

static void add_literal(struct buf *out, const char *text)
{
	buf_add_text(out, "\\fB");
	for (; *text != '\0'; text++)
		add_character(out, *text);
	buf_add_text(out, "\\fR\n");
}

static void add_prose(struct buf *out, const char *text)
{
	bool typed = false;

	for (; *text != '\0'; text++) {
		if (*text == '`') {
			typed = !typed;
			buf_add_text(out, typed ? "\\fB" : "\\fR");
		} else if (text[0] == '\n' && text[1] == '\n') {
			buf_add_text(out, "\n.PP");
		} else {
			add_character(out, *text);
		}
	}
	buf_u8(out, '\n');
}

static void begin(struct buf *out, const struct command *const *table)
{
	(void)table;
	buf_printf(out,
		".TH CCSYNC 1 \"\" \"ccsync %s\" \"User Commands\"\n.nh\n.ad l\n"
		".SH NAME\nccsync \\- %s\n.SH SYNOPSIS\n",
		CCSYNC_VERSION, help_tagline);
	add_literal(out, "ccsync COMMAND [OPTION...] [ARGUMENT...]");
}

static void section(struct buf *out, const char *title)
{
	buf_add_text(out, ".SH ");
	for (; *title != '\0'; title++)
		buf_u8(out, (uint8_t)toupper((unsigned char)*title));
	buf_u8(out, '\n');
}

static void command(struct buf *out, const char *name, const char *synopsis)
{
	buf_add_text(out, ".SS ");
	add_prose(out, name);
	add_literal(out, synopsis);
	buf_add_text(out, ".PP\n");
}

static void list(struct buf *out, const char *heading)
{
	(void)out;
	(void)heading;
}

static void term(struct buf *out, const char *literal, const char *meaning)
{
	buf_add_text(out, ".TP\n");
	add_literal(out, literal);
	add_prose(out, meaning);
}

static void examples(struct buf *out, const struct command_example *example)
{
	buf_add_text(out, ".PP\nExamples:\n.RS 2\n");
	for (; example->line != NULL; example++)
		term(out, example->line, example->help);
	buf_add_text(out, ".RE\n");
}

const struct manual_format manual_roff = {.begin = begin,
	.section = section,
	.command = command,
	.paragraphs = add_prose,
	.list = list,
	.term = term,
	.examples = examples};
