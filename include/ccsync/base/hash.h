/* XXH3-128, which names content everywhere in ccsync. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ccsync/base/buf.h"

struct hash {
	uint64_t high, low;
};

struct hash_text {
	char text[33];
};

struct hash hash_of(const void *bytes, size_t n);
/* XXH3-64, for the chunks of a file. */
uint64_t hash_short(const void *bytes, size_t n);
bool hash_equal(struct hash a, struct hash b);
struct hash_text hash_hex(struct hash hash);
bool hash_from_hex(const char *text, struct hash *hash);
void hash_write(struct buf *b, struct hash hash);
bool hash_read(struct reader *r, struct hash *hash);

struct hasher;

struct hasher *hasher_new(void);
struct hasher *hasher_clone(const struct hasher *hasher);
void hasher_add(struct hasher *hasher, const void *bytes, size_t n);
/* The hash of all that was added so far. */
struct hash hasher_result(const struct hasher *hasher);
void hasher_free(struct hasher *hasher);
