/* Hashes are stored and cross machines, so they must not depend on the processor. */
#include <criterion/criterion.h>
#include <xxhash.h>

#include "ccsync/base/hash.h"

Test(hash, gives_what_the_library_gives_at_any_length_and_alignment)
{
	static uint8_t bytes[300000];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)(i * i >> 7);
	for (size_t n = 0; n < sizeof(bytes) - 64; n += n / 8 + 1) {
		const uint8_t *start = bytes + n % 64;
		struct hasher *hasher = hasher_new();

		hasher_add(hasher, start, n / 3);
		hasher_add(hasher, start + n / 3, n - n / 3);
		cr_assert(hash_equal(hasher_result(hasher), hash_of(start, n)));
		cr_assert_eq(hash_short(start, n), XXH3_64bits(start, n));
		hasher_free(hasher);
	}
}
