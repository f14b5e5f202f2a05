/* Escaping, quoting, and figures as people read and type them. */
#include "ccsync/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char digits[] = "0123456789";

/* Returns the character's length, or 0 if the bytes are not the shortest form of a scalar. */
static size_t decode_utf8(const char *text, size_t left, uint32_t *point)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const uint8_t *bytes = (const uint8_t *)text;

	if (left == 0)
		return 0;
	*point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;

	const size_t len = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || len > left)
		return 0;
	*point &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (bytes[i] & 0x3fU);
	}
	if (*point < smallest[len] || *point > 0x10ffff || (*point >= 0xd800 && *point <= 0xdfff))
		return 0;
	return len;
}

size_t text_utf8_len(const char *text, size_t left)
{
	uint32_t point = 0;

	return decode_utf8(text, left, &point);
}

static bool is_control(uint32_t point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
		(point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

void text_escape_into(struct buf *out, const char *text, size_t len)
{
	for (size_t at = 0; at < len;) {
		uint32_t point = 0;
		const size_t step = decode_utf8(text + at, len - at, &point);

		if (step == 0 || is_control(point)) {
			buf_printf(out, "\\x%02x", (uint8_t)text[at++]);
		} else {
			buf_add(out, text + at, step);
			at += step;
		}
	}
}

char *text_escape(const char *text)
{
	struct buf out = {0};

	text_escape_into(&out, text, strlen(text));
	return buf_detach(&out);
}

void text_quote_into(struct buf *out, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,+";

	if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
		buf_add_text(out, word);
		return;
	}
	buf_u8(out, '\'');
	for (; *word != '\0'; word++) {
		if (*word == '\'')
			buf_add_text(out, "'\\''");
		else
			buf_u8(out, (uint8_t)*word);
	}
	buf_u8(out, '\'');
}

char *text_quote(const char *word)
{
	struct buf out = {0};

	text_quote_into(&out, word);
	return buf_detach(&out);
}

bool text_starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

bool text_ends_with(const char *text, const char *end)
{
	const size_t len = strlen(text), end_len = strlen(end);

	return len >= end_len && strcmp(text + len - end_len, end) == 0;
}

char *text_trim(char *text)
{
	/* Not isspace, which under a UTF-8 locale on macOS takes some bytes of a character. */
	static const char spaces[] = " \t\n\v\f\r";

	text += strspn(text, spaces);
	for (size_t len = strlen(text); len > 0 && strchr(spaces, text[len - 1]) != NULL; len--)
		text[len - 1] = '\0';
	return text;
}

char *text_skip_bom(char *text)
{
	return text_starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

char *text_next_line(char **rest)
{
	char *line = *rest;
	const size_t len = strcspn(line, "\n");

	if (line[0] == '\0')
		return NULL;
	*rest = line + len + (line[len] == '\n');
	line[len - (len > 0 && line[len - 1] == '\r')] = '\0';
	return line;
}

static PRINTF_LIKE(1, 2) struct short_text short_printf(const char *format, ...)
{
	struct short_text out;
	va_list ap;

	va_start(ap, format);
	(void)vsnprintf(out.text, sizeof(out.text), format, ap);
	va_end(ap);
	return out;
}

struct short_text text_size(uint64_t bytes)
{
	double value = (double)bytes / 1000;
	const char *unit = "kMGTPE";

	if (bytes < 1000)
		return short_printf("%u B", (unsigned)bytes);
	for (; value >= 999.5; unit++)
		value /= 1000;
	return short_printf("%.*f %cB", value < 99.95 ? 1 : 0, value, *unit);
}

struct short_text text_duration(double seconds)
{
	const long whole = (long)MIN_OF(seconds + 0.5, 1e12);

	if (seconds < 9.95)
		return short_printf("%.*f s", seconds < 0.095 ? 2 : 1, seconds);
	if (whole < 60)
		return short_printf("%ld s", whole);
	if (whole < 3600)
		return short_printf("%ld min %ld s", whole / 60, whole % 60);
	if (whole < 86400)
		return short_printf("%ld h %ld min", whole / 3600, whole / 60 % 60);
	return short_printf("%ld d %ld h", whole / 86400, whole / 3600 % 24);
}

const char *text_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

bool text_parse_u64(const char *text, uint64_t *value)
{
	if (text[0] == '\0' || text[strspn(text, digits)] != '\0')
		return false;
	errno = 0;
	*value = strtoull(text, NULL, 10);
	return errno == 0;
}

bool text_parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMGTP";
	const size_t whole_len = strspn(text, digits);
	const char *unit = text + whole_len;
	double value = 0, scale = 1;

	/* Not strtod, whose decimal mark follows the locale. */
	for (size_t i = 0; i < whole_len; i++)
		value = value * 10 + (text[i] - '0');
	if (*unit == '.') {
		for (unit++; isdigit((unsigned char)*unit); unit++) {
			value = value * 10 + (*unit - '0');
			scale *= 10;
		}
	}
	unit += strspn(unit, " ");

	const char *power = *unit != '\0' ? strchr(units, toupper((unsigned char)*unit)) : NULL;
	if (power != NULL) {
		const bool binary = tolower((unsigned char)unit[1]) == 'i';

		for (const char *step = units; step <= power; step++)
			value *= binary ? 1024 : 1000;
		unit += binary ? 2 : 1;
	}
	value /= scale;
	if (whole_len == 0 || (*unit != '\0' && strcasecmp(unit, "B") != 0) || !(value < 9e18))
		return false;
	*bytes = (uint64_t)value;
	return true;
}
