/* The one growing writer. Numbers are big-endian. */
#pragma once

#include "ccsync/base/alloc.h"
#include "ccsync/base/reader.h"

struct buf {
	uint8_t *data;
	size_t len, capacity;
};

/* Returns room for `n` more bytes at the end; the caller adds what it fills to `len`. */
uint8_t *buf_reserve(struct buf *b, size_t n);
void buf_add(struct buf *b, const void *bytes, size_t n);
void buf_add_text(struct buf *b, const char *text);
PRINTF_LIKE(2, 3) void buf_printf(struct buf *b, const char *format, ...);
void buf_u8(struct buf *b, uint8_t value);
void buf_u32(struct buf *b, uint32_t value);
void buf_u64(struct buf *b, uint64_t value);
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
