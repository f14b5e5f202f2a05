/*
 * inih, as packaged, cuts lines at 200 bytes and joins indented ones to the line before. So it is
 * handed the trimmed start of each line, and values are taken from the whole line.
 */
#include "ccsync/config/inifile.h"

#include <ctype.h>
#include <ini.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/text.h"
#include "ccsync/config/names.h"
#include "ccsync/os/file.h"

enum { HEADING_MAX = 49 /* inih cuts longer ones */, ITEMS_MAX = 2000 };

struct parser {
	struct inifile *file;
	char *rest, *line;
	struct inifile_item item;
	struct error *err;
	bool ok;
};

bool inifile_error(const struct inifile_item *item, struct error *err, const char *hint,
	const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	char *what = xvasprintf(format, ap);
	va_end(ap);
	(void)error_set(err, ERROR_USAGE, hint, "%s, line %u: %s", item->origin, item->line, what);
	free(what);
	return false;
}

bool inifile_locate(const struct inifile_item *item, struct error *err)
{
	const struct error cause = *err;

	return inifile_error(item, err, cause.hint, "%s", cause.message);
}

bool inifile_repeated(
	const struct inifile_item *item, const struct inifile_item *first, struct error *err)
{
	return inifile_error(item, err, "remove one of the two lines",
		"`%s` is already set on line %u", item->key, first->line);
}

static bool check_line(struct parser *p)
{
	if (strchr(p->line, '\r') != NULL)
		return inifile_error(&p->item, p->err, "save the file with LF or CRLF line breaks",
			"there is a carriage return inside the line");
	if (p->line[0] != '[')
		return true;
	p->item.section_line = p->item.line;
	return strcspn(p->line + 1, "]") <= HEADING_MAX ||
		inifile_error(&p->item, p->err, "shorten it", "the heading is too long");
}

static char *next_line(char *out, int size, void *context)
{
	struct parser *p = context;
	char *line = p->ok ? text_next_line(&p->rest) : NULL;

	if (line == NULL)
		return NULL;
	p->line = text_trim(line);
	p->item.line++;
	p->ok = check_line(p);
	(void)snprintf(out, (size_t)size, "%.*s\n", size - 3, p->ok ? p->line : "");
	return out;
}

/* A comment starts with # or ; after white space. */
static void cut_comment(char *text)
{
	for (char *at = text; *at != '\0'; at++)
		if (isspace((unsigned char)at[0]) && (at[1] == '#' || at[1] == ';'))
			at[1] = '\0';
}

/* In place. Between quotes, a doubled quote stands for one. NULL if they are not closed. */
static char *unquote(char *raw)
{
	char *value = raw + strspn(raw, " \t");

	/* Text that is pasted from a web page has no-break spaces. */
	for (; text_starts_with(value, "\xc2\xa0"); value += strspn(value, " \t"))
		memset(value, ' ', 2);

	const char quote = value[0];

	if (quote != '"' && quote != '\'') {
		cut_comment(raw);
		return text_trim(raw);
	}

	char *from = value + 1, *to = value;
	for (; *from != quote || from[1] == quote; from += *from == quote ? 2 : 1) {
		if (*from == '\0')
			return NULL;
		*to++ = *from;
	}
	cut_comment(from + 1);
	*to = '\0';
	return text_trim(from + 1)[0] == '\0' ? value : NULL;
}

static const char *keep(struct parser *p, const char *text)
{
	return arena_copy(&p->file->strings, text, strlen(text));
}

static const char *keep_key(struct parser *p, const char *name)
{
	char *key = xstrdup(name);

	for (char *at = key; *at != '\0'; at++)
		*at = (char)(*at == '-' || *at == ' ' ? '_' : tolower((unsigned char)*at));

	const char *kept = keep(p, key);
	free(key);
	return kept;
}

static bool check_version(const struct inifile_item *item, struct error *err)
{
	unsigned version = 0;

	return inifile_number(item, UINT_MAX, &version, err) &&
		(version <= INIFILE_VERSION ||
			inifile_error(item, err, "upgrade ccsync",
				"format version %u is newer than this ccsync reads", version));
}

static bool add_item(struct parser *p, const char *section, const char *name)
{
	struct inifile_item *item = &p->item;
	const char *value = unquote(p->line + strcspn(p->line, "=:") + 1);

	if (value == NULL)
		return inifile_error(item, p->err, "put the whole value between one pair of quotes",
			"the quotes do not enclose the value");
	item->section = keep(p, section);
	item->key = keep_key(p, name);
	item->value = keep(p, value);
	if (strcmp(item->key, "version") == 0)
		return check_version(item, p->err);
	if (p->file->count == ITEMS_MAX)
		return inifile_error(item, p->err, "check that it is the right file",
			"there are more than %d keys", ITEMS_MAX);
	*ARRAY_PUSH(p->file) = *item;
	return true;
}

static int take_pair(void *context, const char *section, const char *name, const char *cut_value)
{
	struct parser *p = context;

	(void)cut_value;
	p->ok = add_item(p, section, name);
	return 1;
}

bool inifile_parse(struct inifile *file, const char *origin, const char *text, struct error *err)
{
	char *copy = xstrdup(text);
	struct parser p = {.file = file, .rest = text_skip_bom(copy), .err = err, .ok = true};

	p.item.origin = keep(&p, origin);

	const int bad_line = ini_parse_stream(next_line, &p, take_pair, &p);
	free(copy);
	if (bad_line == 0)
		return p.ok;
	p.item.line = (unsigned)bad_line;
	return inifile_error(&p.item, err, "start the line with # if it is a comment",
		"expected `key = value` or a [heading]");
}

bool inifile_read(struct buf *text, const char *path, struct error *err)
{
	bool found = false;

	if (!file_read(text, path, INIFILE_BYTES_MAX, &found, err)) {
		err->kind = ERROR_USAGE;
		return false;
	}
	return strlen(buf_string(text)) == text->len ||
		error_set(err, ERROR_USAGE, "save it as UTF-8", "%s is not UTF-8 text", path);
}

void inifile_free(struct inifile *file)
{
	free(file->items);
	arena_free(&file->strings);
	*file = (struct inifile){0};
}

bool inifile_unknown(const struct inifile_item *item, const char *what, const char *word,
	const char *const *choices, size_t count, struct error *err)
{
	(void)inifile_error(item, err, NULL, "unknown %s `%.100s`", what, word);
	return names_suggest(word, choices, count, err);
}

static bool find(const char *word, const char *const *choices, size_t count, size_t *index)
{
	for (*index = 0; *index < count; ++*index)
		if (strcasecmp(word, choices[*index]) == 0)
			return true;
	return false;
}

bool inifile_key(const struct inifile_item *item, const char *const *keys, size_t count,
	size_t *index, struct error *err)
{
	return find(item->key, keys, count, index) ||
		inifile_unknown(item, "key", item->key, keys, count, err);
}

bool inifile_choice(const struct inifile_item *item, const char *const *choices, size_t count,
	size_t *index, struct error *err)
{
	return find(item->value, choices, count, index) ||
		inifile_unknown(item, item->key, item->value, choices, count, err);
}

bool inifile_flag(const struct inifile_item *item, bool *flag, struct error *err)
{
	static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
	size_t index = 0;

	if (!find(item->value, words, COUNT_OF(words), &index))
		return inifile_error(item, err, "write yes or no", "`%s` cannot be `%.100s`",
			item->key, item->value);
	*flag = index % 2 == 1;
	return true;
}

bool inifile_number(
	const struct inifile_item *item, unsigned max, unsigned *number, struct error *err)
{
	uint64_t value = 0;

	if (!text_parse_u64(item->value, &value) || value == 0 || value > max) {
		(void)inifile_error(
			item, err, NULL, "`%s` cannot be `%.100s`", item->key, item->value);
		return error_hint(err, "write a whole number from 1 to %u", max);
	}
	*number = (unsigned)value;
	return true;
}

void inifile_words(const struct inifile_item *item, struct strlist *words)
{
	static const char gaps[] = " \t,";

	strlist_free(words);
	for (const char *at = item->value; *(at += strspn(at, gaps)) != '\0';) {
		const size_t len = strcspn(at, gaps);

		strlist_take(words, xstrndup(at, len));
		at += len;
	}
}

void inifile_write(struct buf *out, const char *key, const char *value)
{
	if (strpbrk(value, " \"'#;") == NULL) {
		buf_printf(out, "%s = %s", key, value);
		return;
	}
	buf_printf(out, "%s = \"", key);
	for (; *value != '\0'; value++)
		buf_add(out, *value == '"' ? "\"\"" : value, *value == '"' ? 2 : 1);
	buf_u8(out, '"');
}
