/* Expands file name patterns as the node does, which Slurm's own commands often do not. */
#include "ccsync/jobs/slurm/log_pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH_MAX = 10 };
/* What %a gives outside an array. */
#define NO_INDEX UINT32_C(4294967294)

struct specifier {
	char letter; /* 0 at the end of the pattern */
	int width;
};

struct expansion {
	struct buf out;
	bool glob;
	bool incomplete;
};

/* `*text` is just past a %, and moves to the letter. */
static struct specifier read_specifier(const char **text)
{
	struct specifier found = {0};

	for (; **text >= '0' && **text <= '9'; (*text)++)
		found.width = MIN_OF(found.width * 10 + (**text - '0'), WIDTH_MAX);
	found.letter = **text;
	return found;
}

static void add_char(struct expansion *e, char c)
{
	if (e->glob && c == '\\')
		buf_add_text(&e->out, "[\\\\]");
	else if (e->glob && strchr("*?[{", c) != NULL)
		buf_printf(&e->out, "[%c]", c);
	else
		buf_u8(&e->out, (uint8_t)c);
}

static void add_text(struct expansion *e, const char *text)
{
	if (text == NULL) {
		e->incomplete = true;
		buf_add_text(&e->out, "?*");
	}
	for (; text != NULL && *text != '\0'; text++)
		add_char(e, *text);
}

static void add_number(struct expansion *e, uint32_t number, bool known, int width)
{
	if (known) {
		buf_printf(&e->out, "%0*" PRIu32, width, number);
	} else {
		e->incomplete = true;
		buf_add_text(&e->out, "[0-9]*");
	}
}

/* False for a letter that stands for nothing. */
static bool add_value(struct expansion *e, struct specifier spec, const struct pattern_values *v)
{
	const uint32_t index = v->array ? v->index : NO_INDEX;

	if (e->glob && spec.letter != '\0' && strchr("Nbr", spec.letter) != NULL) {
		add_text(e, NULL);
		return true;
	}
	switch (spec.letter) {
	case 'A':
		add_number(e, v->number, v->number != 0, spec.width);
		return true;
	case 'a':
	case 'b':
		add_number(
			e, spec.letter == 'b' ? index % 10 : index, index != TASK_ANY, spec.width);
		return true;
	case 'j':
	case 'J':
		add_number(e, v->raw, v->raw != 0, spec.width);
		return true;
	case 'n':
	case 't':
	case 'r':
		add_number(e, spec.letter == 'r' ? v->restarts : 0, true, spec.width);
		return true;
	case 's':
		add_text(e, "batch");
		return true;
	case 'N':
		add_text(e, v->host);
		return true;
	case 'S':
		add_text(e, NULL);
		return true;
	case 'u':
		add_text(e, v->user);
		return true;
	case 'x':
		add_text(e, v->name);
		return true;
	default:
		return false;
	}
}

/* One backslash anywhere turns expansion off. */
static void add_unescaped(struct expansion *e, const char *pattern)
{
	for (; *pattern != '\0'; pattern++) {
		if (*pattern != '\\')
			add_char(e, *pattern);
		else if (pattern[1] == '\\')
			add_char(e, *++pattern);
	}
}

static void expand(struct expansion *e, const char *pattern, const struct pattern_values *values)
{
	if (strchr(pattern, '\\') != NULL) {
		add_unescaped(e, pattern);
		return;
	}
	for (; *pattern != '\0'; pattern++) {
		const char *letter = pattern + 1;

		if (*pattern != '%' || *letter == '%') {
			add_char(e, *pattern);
			pattern += *pattern == '%';
		} else if (add_value(e, read_specifier(&letter), values)) {
			pattern = letter;
		} else if (letter == pattern + 1) {
			add_char(e, '%'); /* kept before an unknown letter, but not before digits */
		}
	}
}

char *pattern_expand(const char *pattern, const struct pattern_values *values)
{
	struct expansion e = {0};

	expand(&e, pattern, values);
	if (!e.incomplete)
		return buf_detach(&e.out);
	buf_free(&e.out);
	return NULL;
}

char *pattern_glob(const char *pattern, const struct pattern_values *values)
{
	struct expansion e = {.glob = true};

	expand(&e, pattern, values);
	return buf_detach(&e.out);
}

char *pattern_literal_glob(const char *text)
{
	struct expansion e = {.glob = true};

	add_text(&e, text);
	return buf_detach(&e.out);
}

static unsigned field_of(char letter)
{
	switch (letter) {
	case 'A':
		return PATTERN_ARRAY_ID;
	case 'a':
		return PATTERN_INDEX;
	case 'j':
	case 'J':
		return PATTERN_JOB_ID;
	case 'N':
		return PATTERN_HOST;
	default:
		return 0;
	}
}

bool pattern_has(const char *pattern, unsigned fields)
{
	if (strchr(pattern, '\\') != NULL)
		return false;
	while ((pattern = strchr(pattern, '%')) != NULL) {
		pattern++;
		if (read_specifier(&pattern).letter == '\0')
			return false;
		if ((field_of(*pattern++) & fields) != 0)
			return true;
	}
	return false;
}

const char *pattern_default(bool array)
{
	return array ? "slurm-%A_%a.out" : "slurm-%j.out";
}

bool pattern_is_unique(const char *pattern)
{
	return pattern_has(pattern, PATTERN_JOB_ID | PATTERN_ARRAY_ID);
}
