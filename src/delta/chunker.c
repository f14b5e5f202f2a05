/*
 * A chunk ends where a gear hash of the last 64 bytes has its top bits clear. After a chunk that
 * the basis has, the basis's next chunk is tried first, so unchanged content is only hashed.
 */
#include "ccsync/delta/chunker.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/hash.h"
#include "ccsync/base/map.h"
#include "ccsync/os/fd.h"

/* A chunk has from 2^shift to LONGEST times as many bytes, and twice as many on average. */
enum { LIST_VERSION = 1, SHIFT_MIN = 10, SHIFT_MAX = 17, SHIFT_SLACK = 2, LONGEST = 8 };

struct chunker {
	unsigned shift;
	uint64_t gear[256];
	struct {
		struct chunker_chunk *items;
		size_t count, capacity;
	} basis;
	struct map by_hash;
	size_t expected; /* the basis's chunk that probably comes next */
	bool guessing;   /* that it does */
	struct buf list;
};

/* Chunks of about the square root of the size balance the list against the cost of an edit. */
static unsigned shift_for(uint64_t size)
{
	unsigned shift = SHIFT_MIN;

	while (shift < SHIFT_MAX && size >> (2 * shift + 4) > 0)
		shift++;
	return shift;
}

static bool read_header(struct reader *list, unsigned *shift)
{
	uint8_t version = 0, byte = 0;

	if (!reader_u8(list, &version) || version != LIST_VERSION ||
		!reader_below(list, SHIFT_MAX + 1, &byte) || byte < SHIFT_MIN)
		return false;
	*shift = byte;
	return true;
}

struct reader chunker_list_chunks(struct reader list)
{
	unsigned shift = 0;

	return read_header(&list, &shift) ? list : (struct reader){0};
}

bool chunker_list_next(struct reader *list, struct chunker_chunk *chunk)
{
	chunk->offset += chunk->len;
	return reader_u32(list, &chunk->len) && reader_u64(list, &chunk->hash) && chunk->len > 0 &&
		chunk->len <= CHUNKER_BYTES_MAX;
}

bool chunker_list_is_valid(struct reader list, uint64_t size)
{
	struct chunker_chunk chunk = {0};
	unsigned shift = 0;

	if (!read_header(&list, &shift) || shift + SHIFT_SLACK < shift_for(size))
		return false;
	while (list.left > 0)
		if (!chunker_list_next(&list, &chunk))
			return false;
	return chunk.offset + chunk.len == size;
}

bool chunker_chunk_matches(const struct chunker_chunk *chunk, struct reader bytes)
{
	return bytes.left == chunk->len && hash_short(bytes.next, bytes.left) == chunk->hash;
}

/* A run of zeros is cut into chunks of the greatest length, which all have one hash. */
void chunker_list_hide_zeros(struct reader list, struct buf *out)
{
	unsigned shift = 0;

	if (!read_header(&list, &shift))
		return;

	uint8_t *zeros = xcalloc(LONGEST, (size_t)1 << shift);
	const uint64_t hole = hash_short(zeros, (size_t)LONGEST << shift);
	buf_u8(out, LIST_VERSION);
	buf_u8(out, (uint8_t)shift);
	for (struct chunker_chunk chunk = {0}; chunker_list_next(&list, &chunk);) {
		buf_u32(out, chunk.len);
		buf_u64(out, chunk.hash == hole ? ~hole : chunk.hash);
	}
	free(zeros);
}

struct chunker *chunker_new(uint64_t size, struct reader basis)
{
	struct chunker *c = xcalloc(1, sizeof(*c));

	c->shift = shift_for(size);
	for (size_t i = 0; i < COUNT_OF(c->gear); i++)
		c->gear[i] = hash_short(&(uint8_t){(uint8_t)i}, 1);
	if (read_header(&basis, &c->shift))
		for (struct chunker_chunk chunk = {0}; chunker_list_next(&basis, &chunk);)
			*ARRAY_PUSH(&c->basis) = chunk;
	for (size_t i = c->basis.count; i-- > 0;)
		map_put(&c->by_hash, &c->basis.items[i].hash, sizeof(uint64_t), i);
	buf_u8(&c->list, LIST_VERSION);
	buf_u8(&c->list, (uint8_t)c->shift);
	return c;
}

static bool file_has(int fd, const struct chunker_chunk *chunk)
{
	uint8_t *bytes = xmalloc(chunk->len);
	const bool has = fd_read_at(fd, bytes, chunk->len, chunk->offset) == (ssize_t)chunk->len &&
		hash_short(bytes, chunk->len) == chunk->hash;

	free(bytes);
	return has;
}

/* Formats that are updated in place, such as HDF5 and SQLite, change their header as they grow. */
void chunker_guess_growth(struct chunker *c, int fd)
{
	c->guessing = c->basis.count > 0 && file_has(fd, &c->basis.items[0]) &&
		file_has(fd, &c->basis.items[c->basis.count - 1]);
}

static size_t find_end(const struct chunker *c, const uint8_t *bytes, size_t n)
{
	const size_t shortest = (size_t)1 << c->shift, limit = MIN_OF(n, shortest * LONGEST);
	const uint64_t below = UINT64_C(1) << (64 - c->shift);
	uint64_t rolling = 0;
	size_t at = shortest - 64;

	if (limit <= shortest)
		return limit;
	while (at < shortest)
		rolling = rolling * 2 + c->gear[bytes[at++]];
	/* A run of one byte, such as a hole, leaves the hash as it is. */
	if (rolling >= below && memcmp(bytes + at - 64, bytes + at - 63, limit - at + 63) == 0)
		return limit;
	while (at < limit && rolling >= below)
		rolling = rolling * 2 + c->gear[bytes[at++]];
	return at;
}

/* Measures the chunk at the start of `input`, and returns the basis's equal, if any. */
static const struct chunker_chunk *next_chunk(
	struct chunker *c, struct reader input, struct chunker_chunk *chunk)
{
	size_t found = 0;

	/* The basis's last chunk was cut by its end, not by its content. */
	if (c->expected + 1 < c->basis.count) {
		*chunk = c->basis.items[c->expected];
		if (chunk->len <= input.left &&
			(c->guessing || hash_short(input.next, chunk->len) == chunk->hash))
			return &c->basis.items[c->expected++];
	}
	c->guessing = false;
	chunk->len = (uint32_t)find_end(c, input.next, input.left);
	chunk->hash = hash_short(input.next, chunk->len);
	if (map_get(&c->by_hash, &chunk->hash, sizeof(chunk->hash), &found) &&
		c->basis.items[found].len == chunk->len) {
		c->expected = found + 1;
		return &c->basis.items[found];
	}
	c->expected = c->basis.count;
	return NULL;
}

bool chunker_feed(
	struct chunker *c, struct reader *input, bool last, const struct delta_output *out)
{
	const size_t enough = last ? 1 : (size_t)LONGEST << c->shift;

	while (input->left >= enough) {
		struct chunker_chunk chunk = {0};
		const struct chunker_chunk *same = next_chunk(c, *input, &chunk);
		const uint8_t *bytes = NULL;

		(void)reader_take(input, chunk.len, &bytes);
		buf_u32(&c->list, chunk.len);
		buf_u64(&c->list, chunk.hash);
		if (out != NULL &&
			!(same != NULL ? out->copy(out->context, same->offset, same->len)
				       : out->literal(out->context, bytes, chunk.len)))
			return false;
	}
	return true;
}

struct reader chunker_list(const struct chunker *c)
{
	return reader_of(&c->list);
}

void chunker_free(struct chunker *c)
{
	if (c == NULL)
		return;
	free(c->basis.items);
	map_free(&c->by_hash);
	buf_free(&c->list);
	free(c);
}
