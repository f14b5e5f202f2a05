/* Reading and writing `key = value` lines under [headings]. */
#include "ccsync/config/inifile.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/text.h"
#include "ccsync/config/names.h"
#include "ccsync/os/file.h"

enum { HEADING_MAX = 49, ITEMS_MAX = 2000 };

struct inifile_item inifile_heading(const struct inifile_item *item)
{
	struct inifile_item heading = *item;

	heading.line = item->section_line;
	return heading;
}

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

static const char *keep(struct inifile *file, const char *text)
{
	return arena_copy(&file->strings, text, strlen(text));
}

static const char *normalise_key(char *key)
{
	for (char *at = key; *at != '\0'; at++)
		*at = (char)(*at == '-' || *at == ' ' ? '_' : tolower((unsigned char)*at));
	return key;
}

static bool check_version(const struct inifile_item *item, struct error *err)
{
	unsigned version = 0;

	return inifile_number(item, UINT_MAX, &version, err) &&
		(version <= INIFILE_VERSION ||
			inifile_error(item, err, "upgrade ccsync",
				"format version %u is newer than this ccsync reads", version));
}

static bool add_item(struct inifile *file, struct inifile_item *item, char *key, char *raw_value,
	struct error *err)
{
	const char *value = unquote(raw_value);

	if (value == NULL)
		return inifile_error(item, err, "put the whole value between one pair of quotes",
			"the quotes do not enclose the value");
	item->key = keep(file, normalise_key(text_trim(key)));
	item->value = keep(file, value);
	if (strcmp(item->key, "version") == 0)
		return check_version(item, err);
	if (file->count == ITEMS_MAX)
		return inifile_error(item, err, "check that it is the right file",
			"there are more than %d keys", ITEMS_MAX);
	*ARRAY_PUSH(file) = *item;
	return true;
}

/* Cuts the line at the first of `ends`, and returns the rest. NULL if a ; comment comes sooner. */
static char *split(char *line, const char *ends)
{
	for (char *at = line; *at != '\0'; at++) {
		if (strchr(ends, *at) != NULL) {
			*at = '\0';
			return at + 1;
		}
		if (isspace((unsigned char)at[0]) && at[1] == ';')
			break;
	}
	return NULL;
}

/* `item` carries the line's number and the current section. */
static bool parse_line(
	struct inifile *file, struct inifile_item *item, char *line, struct error *err)
{
	const bool heading = line[0] == '[';

	if (strchr(line, '\r') != NULL)
		return inifile_error(item, err, "save the file with LF or CRLF line breaks",
			"there is a carriage return inside the line");
	if (line[0] == '\0' || line[0] == '#' || line[0] == ';')
		return true;
	if (heading && strcspn(line + 1, "]") > HEADING_MAX)
		return inifile_error(item, err, "shorten it", "the heading is too long");

	char *rest = split(line, heading ? "]" : "=:");
	if (rest == NULL)
		return inifile_error(item, err, "start the line with # if it is a comment",
			"expected `key = value` or a [heading]");
	if (!heading)
		return add_item(file, item, line, rest, err);
	item->section = keep(file, line + 1);
	item->section_line = item->line;
	return true;
}

bool inifile_parse(struct inifile *file, const char *origin, const char *text, struct error *err)
{
	/* A file that was converted twice starts with two byte order marks. */
	char *copy = xstrdup(text), *rest = text_skip_bom(text_skip_bom(copy));
	struct inifile_item item = {.origin = keep(file, origin), .section = ""};
	bool ok = true;

	for (char *line; ok && (line = text_next_line(&rest)) != NULL;) {
		item.line++;
		ok = parse_line(file, &item, text_trim(line), err);
	}
	free(copy);
	return ok;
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

bool inifile_flag_off(const struct inifile_item *item, bool *off, struct error *err)
{
	bool on = false;
	const bool ok = inifile_flag(item, &on, err);

	*off = !on;
	return ok;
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
