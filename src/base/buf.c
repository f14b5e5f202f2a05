/* Encoding into a growing buffer, and decoding with one bounds check. */
#include "ccsync/base/buf.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Kept out of line, so that the writers below are a few instructions each. */
__attribute__((noinline)) static void grow(struct buf *b, size_t n)
{
	b->capacity = MAX_OF(b->len + n, b->capacity * 2 + 64);
	b->data = xrealloc(b->data, b->capacity, 1);
}

uint8_t *buf_reserve(struct buf *b, size_t n)
{
	if (b->data == NULL || n > b->capacity - b->len)
		grow(b, n);
	return b->data + b->len;
}

void buf_add(struct buf *b, const void *bytes, size_t n)
{
	if (n == 0)
		return;
	memcpy(buf_reserve(b, n), bytes, n);
	b->len += n;
}

void buf_add_text(struct buf *b, const char *text)
{
	buf_add(b, text, strlen(text));
}

void buf_printf(struct buf *b, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	char *text = xvasprintf(format, ap);
	va_end(ap);
	buf_add_text(b, text);
	free(text);
}

void buf_u8(struct buf *b, uint8_t value)
{
	*buf_reserve(b, 1) = value;
	b->len++;
}

static void store_u32(uint8_t *at, uint32_t value)
{
	at[0] = (uint8_t)(value >> 24);
	at[1] = (uint8_t)(value >> 16);
	at[2] = (uint8_t)(value >> 8);
	at[3] = (uint8_t)value;
}

static uint32_t load_u32(const uint8_t *at)
{
	return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

void buf_u32(struct buf *b, uint32_t value)
{
	store_u32(buf_reserve(b, 4), value);
	b->len += 4;
}

void buf_u64(struct buf *b, uint64_t value)
{
	uint8_t *at = buf_reserve(b, 8);

	store_u32(at, (uint32_t)(value >> 32));
	store_u32(at + 4, (uint32_t)value);
	b->len += 8;
}

void buf_bytes(struct buf *b, const void *bytes, size_t n)
{
	assert(n <= UINT32_MAX);
	buf_u32(b, (uint32_t)n);
	buf_add(b, bytes, n);
}

void buf_text(struct buf *b, const char *text)
{
	if (text == NULL)
		text = "";
	buf_add(b, text, strlen(text) + 1);
}

void buf_patch_u32(struct buf *b, size_t at, uint32_t value)
{
	assert(at + 4 <= b->len);
	store_u32(b->data + at, value);
}

void buf_consume(struct buf *b, size_t n)
{
	assert(n <= b->len);
	if (n == 0)
		return;
	b->len -= n;
	memmove(b->data, b->data + n, b->len);
}

char *buf_string(struct buf *b)
{
	*buf_reserve(b, 1) = '\0';
	return (char *)b->data;
}

char *buf_detach(struct buf *b)
{
	char *text = buf_string(b);

	*b = (struct buf){0};
	return text;
}

void buf_free(struct buf *b)
{
	free(b->data);
	*b = (struct buf){0};
}

struct reader reader_of(const struct buf *b)
{
	return (struct reader){b->data != NULL ? b->data : (const uint8_t *)"", b->len};
}

bool reader_take(struct reader *r, size_t n, const uint8_t **bytes)
{
	if (n > r->left)
		return false;
	*bytes = r->next;
	r->next += n;
	r->left -= n;
	return true;
}

bool reader_u8(struct reader *r, uint8_t *value)
{
	const uint8_t *at = NULL;

	if (!reader_take(r, 1, &at))
		return false;
	*value = *at;
	return true;
}

bool reader_u32(struct reader *r, uint32_t *value)
{
	const uint8_t *at = NULL;

	if (!reader_take(r, 4, &at))
		return false;
	*value = load_u32(at);
	return true;
}

bool reader_u64(struct reader *r, uint64_t *value)
{
	const uint8_t *at = NULL;

	if (!reader_take(r, 8, &at))
		return false;
	*value = (uint64_t)load_u32(at) << 32 | load_u32(at + 4);
	return true;
}

bool reader_i64(struct reader *r, int64_t *value)
{
	return reader_u64(r, (uint64_t *)value);
}

bool reader_bytes(struct reader *r, struct reader *inner)
{
	uint32_t len = 0;

	if (!reader_u32(r, &len) || !reader_take(r, len, &inner->next))
		return false;
	inner->left = len;
	return true;
}

bool reader_text(struct reader *r, const char **text)
{
	const uint8_t *at = NULL;

	if (r->left == 0 || !reader_take(r, strnlen((const char *)r->next, r->left) + 1, &at))
		return false;
	*text = (const char *)at;
	return true;
}

bool reader_below(struct reader *r, unsigned limit, uint8_t *value)
{
	return reader_u8(r, value) && *value < limit;
}
