/* The one bounds-checked reader, for what base/buf.h writes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buf;

struct reader {
	const uint8_t *next;
	size_t left;
};

struct reader reader_of(const struct buf *b);
/* Each returns false if the input is too short. Pointers borrow from the input. */
bool reader_take(struct reader *r, size_t n, const uint8_t **bytes);
bool reader_u8(struct reader *r, uint8_t *value);
bool reader_u32(struct reader *r, uint32_t *value);
bool reader_u64(struct reader *r, uint64_t *value);
bool reader_i64(struct reader *r, int64_t *value);
bool reader_bytes(struct reader *r, struct reader *inner);
bool reader_text(struct reader *r, const char **text);
/* A byte that must be less than `limit`, for enumerations. */
bool reader_below(struct reader *r, unsigned limit, uint8_t *value);
