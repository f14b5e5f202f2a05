/* Base 64. */
#include "ccsync/base/base64.h"

#include <ctype.h>
#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

char *base64_encode(const void *bytes, size_t n)
{
	const uint8_t *in = bytes;
	struct buf out = {0};

	for (size_t at = 0; at < n; at += 3) {
		uint32_t group = 0;

		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < n ? in[at + i] : 0U);
		for (size_t i = 0; i < 4; i++)
			buf_add(&out, at + i <= n ? &digits[group >> (18 - 6 * i) & 63] : "=", 1);
	}
	return buf_detach(&out);
}

void base64_decode(struct buf *out, const char *text)
{
	uint32_t bits = 0;
	unsigned count = 0;

	for (; *text != '\0'; text++) {
		const char *digit = strchr(digits, *text);

		if (isspace((unsigned char)*text))
			continue;
		if (digit == NULL)
			return;
		bits = bits << 6 | (uint32_t)(digit - digits);
		count += 6;
		if (count >= 8) {
			count -= 8;
			buf_u8(out, (uint8_t)(bits >> count));
		}
	}
}
