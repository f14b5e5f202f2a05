/* Decoding with one bounds check. */
#include "ccsync/base/reader.h"

#include <string.h>

#include "ccsync/base/buf.h"

static uint32_t load_u32(const uint8_t *at)
{
	return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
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
