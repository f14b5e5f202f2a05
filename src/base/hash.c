/* XXH3-128. */
#include "ccsync/base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/hash_avx2.h"

#ifdef HASH_HAS_AVX2
#include <cpuid.h>
#include <pthread.h>

static bool avx2_works;

/* zig, which cross-compiles the helper, cannot link __builtin_cpu_supports. */
static void look_for_avx2(void)
{
	const unsigned vector_registers = 6;
	unsigned a = 0, b = 0, c = 0, d = 0;

	if (!__get_cpuid(1, &a, &b, &c, &d) || (c & bit_OSXSAVE) == 0)
		return;
	/* Which registers the kernel saves. */
	__asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
	avx2_works = (a & vector_registers) == vector_registers &&
		__get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2) != 0;
}

/* Another version of the library may lay its state out differently. */
static bool can_use_avx2(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, look_for_avx2);
	return avx2_works && XXH_versionNumber() == XXH_VERSION_NUMBER;
}
#endif

static struct hash from_library(XXH128_hash_t value)
{
	return (struct hash){value.high64, value.low64};
}

struct hash hash_of(const void *bytes, size_t n)
{
	return from_library(XXH3_128bits(bytes, n));
}

uint64_t hash_short(const void *bytes, size_t n)
{
#ifdef HASH_HAS_AVX2
	if (can_use_avx2())
		return hash_avx2_short(bytes, n);
#endif
	return XXH3_64bits(bytes, n);
}

bool hash_equal(struct hash a, struct hash b)
{
	return a.high == b.high && a.low == b.low;
}

struct hash_text hash_hex(struct hash hash)
{
	struct hash_text out;

	(void)snprintf(
		out.text, sizeof(out.text), "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
	return out;
}

bool hash_from_hex(const char *text, struct hash *hash)
{
	char high[17] = {0};

	if (strlen(text) != 32 || strspn(text, "0123456789abcdef") != 32)
		return false;
	memcpy(high, text, 16);
	*hash = (struct hash){strtoull(high, NULL, 16), strtoull(text + 16, NULL, 16)};
	return true;
}

void hash_write(struct buf *b, struct hash hash)
{
	buf_u64(b, hash.high);
	buf_u64(b, hash.low);
}

bool hash_read(struct reader *r, struct hash *hash)
{
	return reader_u64(r, &hash->high) && reader_u64(r, &hash->low);
}

struct hasher *hasher_new(void)
{
	XXH3_state_t *state = xcheck(XXH3_createState());

	(void)XXH3_128bits_reset(state);
	return (struct hasher *)state;
}

struct hasher *hasher_clone(const struct hasher *hasher)
{
	struct hasher *clone = hasher_new();

	XXH3_copyState((XXH3_state_t *)clone, (const XXH3_state_t *)hasher);
	return clone;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t n)
{
#ifdef HASH_HAS_AVX2
	if (can_use_avx2()) {
		hash_avx2_add(hasher, bytes, n);
		return;
	}
#endif
	(void)XXH3_128bits_update((XXH3_state_t *)hasher, bytes, n);
}

struct hash hasher_result(const struct hasher *hasher)
{
	return from_library(XXH3_128bits_digest((const XXH3_state_t *)hasher));
}

void hasher_free(struct hasher *hasher)
{
	(void)XXH3_freeState((XXH3_state_t *)hasher);
}
