/* Jansson refuses to print bytes that are not UTF-8, so containers and such bytes are done here. */
#include "cli/json.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/text.h"

enum { DUMP_FLAGS = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) };

json_t *json_text(const char *text)
{
	return text != NULL ? xcheck(json_string_nocheck(text)) : json_null();
}

json_t *json_texts(const struct strlist *list)
{
	json_t *array = xcheck(json_array());

	for (size_t i = 0; i < list->count; i++)
		json_array_append_new(array, json_text(list->items[i]));
	return array;
}

static void write_valid_text(struct buf *out, const char *text, size_t len)
{
	json_t *string = xcheck(json_stringn_nocheck(text, len));
	char *quoted = xcheck(json_dumps(string, DUMP_FLAGS));

	buf_add(out, quoted + 1, strlen(quoted) - 2);
	free(quoted);
	json_decref(string);
}

static void write_string(struct buf *out, const char *text, size_t len)
{
	size_t start = 0;

	buf_u8(out, '"');
	for (size_t at = 0; at < len;) {
		const size_t step = text_utf8_len(text + at, len - at);

		at += step;
		if (step == 0) {
			write_valid_text(out, text + start, at - start);
			buf_printf(out, "\\udc%02x", (uint8_t)text[at++]);
			start = at;
		}
	}
	write_valid_text(out, text + start, len - start);
	buf_u8(out, '"');
}

static void write_object(struct buf *out, json_t *object)
{
	const char *separator = "", *key = NULL;
	json_t *value = NULL;

	buf_u8(out, '{');
	json_object_foreach (object, key, value) {
		buf_add_text(out, separator);
		write_string(out, key, strlen(key));
		buf_add_text(out, ": ");
		json_write(out, value);
		separator = ", ";
	}
	buf_u8(out, '}');
}

static void write_array(struct buf *out, json_t *array)
{
	buf_u8(out, '[');
	for (size_t i = 0; i < json_array_size(array); i++) {
		buf_add_text(out, i > 0 ? ", " : "");
		json_write(out, json_array_get(array, i));
	}
	buf_u8(out, ']');
}

void json_write(struct buf *out, json_t *value)
{
	if (json_is_object(value)) {
		write_object(out, value);
	} else if (json_is_array(value)) {
		write_array(out, value);
	} else if (json_is_string(value)) {
		write_string(out, json_string_value(value), json_string_length(value));
	} else {
		char *text = xcheck(json_dumps(value, DUMP_FLAGS));

		buf_add_text(out, text);
		free(text);
	}
}
