/* XXH3's long loops, compiled a second time for processors with AVX2. The results are the same. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Without optimisation this copy would be slower than the library's. */
#if defined(__x86_64__) && defined(__OPTIMIZE__)
#define HASH_HAS_AVX2 1

/* `state` is an XXH3_state_t of the version of xxHash that this was compiled with. */
void hash_avx2_add(void *state, const void *bytes, size_t n);
uint64_t hash_avx2_short(const void *bytes, size_t n);
#endif
