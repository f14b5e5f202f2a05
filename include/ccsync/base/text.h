/* Text for people and for shells. The caller frees each `char *` result. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "ccsync/base/buf.h"

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t text_utf8_len(const char *text, size_t left);
/* Appends the bytes, with controls, direction marks and bytes that are not UTF-8 as \xNN. */
void text_escape_into(struct buf *out, const char *text, size_t len);
char *text_escape(const char *text);
/* Appends one word for a POSIX shell. */
void text_quote_into(struct buf *out, const char *word);
char *text_quote(const char *word);

bool text_starts_with(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Skips a UTF-8 byte order mark. */
char *text_skip_bom(char *text);
/* Cuts the next line out of `*rest` in place, without its LF or CRLF. NULL at the end. */
char *text_next_line(char **rest);

/* Small enough to return by value: printf("%s", text_size(n).text). */
struct short_text {
	char text[32];
};

/* "4.1 MB", in decimal units. */
struct short_text text_size(uint64_t bytes);
/* "0.6 s", "3 min 20 s", "2 h 5 min", "3 d 4 h". */
struct short_text text_duration(double seconds);
/* "" for one, and "s" otherwise. */
const char *text_plural(uint64_t count);

/* Digits only. */
bool text_parse_u64(const char *text, uint64_t *value);
/* "100", "1.5M", "2 GB" (decimal) or "2GiB" (binary), in any case. */
bool text_parse_size(const char *text, uint64_t *bytes);
