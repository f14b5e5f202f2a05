/* xxHash's own choice at run time is missing from its static library, which the helper links. */
#include "base/hash_avx2.h"

#ifdef HASH_HAS_AVX2
#include <immintrin.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

#define XXH_INLINE_ALL
#define XXH_VECTOR 2 /* AVX2 */
#include <xxhash.h>

void hash_avx2_add(void *state, const void *bytes, size_t n)
{
	(void)XXH3_128bits_update(state, bytes, n);
}

uint64_t hash_avx2_short(const void *bytes, size_t n)
{
	return XXH3_64bits(bytes, n);
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
