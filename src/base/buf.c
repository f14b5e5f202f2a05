/* Encoding into a growing buffer. */
#include "ccsync/base/buf.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void buf_grow(struct buf *b, size_t n)
{
	b->capacity = MAX_OF(b->len + n, b->capacity * 2 + 64);
	b->data = xrealloc(b->data, b->capacity, 1);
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
	buf_store_u32(b->data + at, value);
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
