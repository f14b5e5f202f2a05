/* The one growing writer. Numbers are big-endian. */
#pragma once

#include "ccsync/base/alloc.h"
#include "ccsync/base/reader.h"

struct buf {
	uint8_t *data;
	size_t len, capacity;
};

/* These two serve the inline writers, which a push calls millions of times. */
void buf_grow(struct buf *b, size_t n);

static inline void buf_store_u32(uint8_t *at, uint32_t value)
{
	at[0] = (uint8_t)(value >> 24);
	at[1] = (uint8_t)(value >> 16);
	at[2] = (uint8_t)(value >> 8);
	at[3] = (uint8_t)value;
}

/* Returns room for `n` more bytes at the end; the caller adds what it fills to `len`. */
static inline uint8_t *buf_reserve(struct buf *b, size_t n)
{
	if (b->data == NULL || n > b->capacity - b->len)
		buf_grow(b, n);
	return b->data + b->len;
}

void buf_add(struct buf *b, const void *bytes, size_t n);
void buf_add_text(struct buf *b, const char *text);
PRINTF_LIKE(2, 3) void buf_printf(struct buf *b, const char *format, ...);
static inline void buf_u8(struct buf *b, uint8_t value)
{
	*buf_reserve(b, 1) = value;
	b->len++;
}

static inline void buf_u32(struct buf *b, uint32_t value)
{
	buf_store_u32(buf_reserve(b, 4), value);
	b->len += 4;
}

static inline void buf_u64(struct buf *b, uint64_t value)
{
	uint8_t *at = buf_reserve(b, 8);

	buf_store_u32(at, (uint32_t)(value >> 32));
	buf_store_u32(at + 4, (uint32_t)value);
	b->len += 8;
}

/* A 32-bit length, then the bytes, as in SSH. */
void buf_bytes(struct buf *b, const void *bytes, size_t n);
/* The text and its terminator. NULL is written as the empty text. */
void buf_text(struct buf *b, const char *text);
/* Overwrites four bytes that were added earlier. */
void buf_patch_u32(struct buf *b, size_t at, uint32_t value);
/* Drops the first `n` bytes. */
void buf_consume(struct buf *b, size_t n);
/* The content as a C string, valid until the next change. */
char *buf_string(struct buf *b);
/* The content as a C string that the caller frees; leaves the buffer empty. */
char *buf_detach(struct buf *b);
void buf_free(struct buf *b);
