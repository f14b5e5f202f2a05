#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/hash.h"
#include "ccsync/delta/chunker.h"
#include "ccsync/delta/compress.h"
#include "ccsync/delta/signature.h"

static uint64_t draw(uint64_t *seed)
{
	++*seed;
	return hash_of(seed, sizeof(*seed)).low;
}

static void add_noise(struct buf *b, size_t n, uint64_t *seed)
{
	for (const size_t end = b->len + n; b->len < end; b->len = MIN_OF(b->len, end))
		buf_u64(b, draw(seed));
}

/* Three stretches of up to 100 bytes are each replaced by one of another length. */
static struct buf mutate(const struct buf *old, uint64_t *seed)
{
	struct buf new = {0};
	size_t at = 0;

	for (int edit = 0; edit < 3; edit++) {
		const size_t kept = draw(seed) % (old->len / 4);

		buf_add(&new, old->data + at, kept);
		at += kept + draw(seed) % 100;
		add_noise(&new, draw(seed) % 100, seed);
	}
	buf_add(&new, old->data + at, old->len - at);
	return new;
}

struct patch {
	const struct buf *basis;
	struct buf made;
	size_t literal_bytes;
};

static bool take_literal(void *context, const uint8_t *bytes, size_t n)
{
	struct patch *patch = context;

	buf_add(&patch->made, bytes, n);
	patch->literal_bytes += n;
	return true;
}

static bool take_copy(void *context, uint64_t offset, uint64_t n)
{
	struct patch *patch = context;

	cr_assert_leq(offset + n, patch->basis->len);
	buf_add(&patch->made, patch->basis->data + offset, n);
	return true;
}

static void check_patch(struct patch *patch, const struct buf *wanted, size_t literal_bytes_max)
{
	cr_assert_eq(patch->made.len, wanted->len);
	cr_assert(wanted->len == 0 ||
		(patch->made.data != NULL &&
			memcmp(patch->made.data, wanted->data, wanted->len) == 0));
	cr_assert_leq(patch->literal_bytes, literal_bytes_max);
	buf_free(&patch->made);
}

/* Offers the content in pieces of `step` bytes. */
static struct chunker *chunk(
	const struct buf *content, struct reader basis, size_t step, const struct delta_output *out)
{
	struct chunker *chunker = chunker_new(content->len, basis);
	struct reader input = {content->data, 0};

	for (size_t offered = 0; offered < content->len;) {
		const size_t more = MIN_OF(step, content->len - offered);

		input.left += more;
		offered += more;
		cr_assert(chunker_feed(chunker, &input, offered == content->len, out));
	}
	cr_assert_eq(input.left, 0);
	return chunker;
}

Test(delta, both_levels_rebuild_seeded_edits_from_few_new_bytes)
{
	for (uint64_t round = 0; round < 20; round++) {
		uint64_t seed = round << 32;
		struct buf old = {0}, signature = {0};

		add_noise(&old, 200000 + draw(&seed) % 200000, &seed);

		struct buf new = mutate(&old, &seed);
		struct patch patch = {&old};
		const struct delta_output out = {take_literal, take_copy, &patch};
		struct chunker *before = chunk(&old, (struct reader){0}, 5000, NULL);
		struct chunker *after = chunk(&new, chunker_list(before), 33333, &out);

		cr_assert(chunker_list_is_valid(chunker_list(after), new.len));
		check_patch(&patch, &new, 50000);
		patch = (struct patch){&old};
		signature_make(reader_of(&old), &signature);
		cr_assert(signature_delta(reader_of(&signature), reader_of(&new), &out));
		check_patch(&patch, &new, 5000);
		chunker_free(before);
		chunker_free(after);
		buf_free(&signature);
		buf_free(&old);
		buf_free(&new);
	}
}

Test(delta, a_damaged_description_gives_plain_bytes)
{
	const struct reader junk = {(const uint8_t *)"\1\77not a description", 19};
	uint64_t seed = 1;
	struct buf content = {0};
	struct patch patch = {&content};
	const struct delta_output out = {take_literal, take_copy, &patch};

	add_noise(&content, 50000, &seed);
	cr_assert_not(chunker_list_is_valid(junk, content.len));
	chunker_free(chunk(&content, junk, content.len, &out));
	check_patch(&patch, &content, content.len);
	patch = (struct patch){&content};
	cr_assert(signature_delta(junk, reader_of(&content), &out));
	check_patch(&patch, &content, content.len);
	buf_free(&content);
}

Test(compress, a_block_must_have_the_size_that_it_declares)
{
	struct compressor *compressor = compressor_new();
	struct decompressor *decompressor = decompressor_new();
	struct buf packed = {0}, plain = {0};
	static const uint8_t zeros[100000];

	cr_assert_eq(
		compressor_pack(compressor, (struct reader){zeros, sizeof(zeros)}, true, &packed),
		COMPRESS_FIRST);
	cr_assert_lt(packed.len, 100);
	cr_assert_not(decompressor_unpack(
		decompressor, COMPRESS_FIRST, reader_of(&packed), 1000, &plain));
	cr_assert_not(decompressor_unpack(
		decompressor, COMPRESS_FIRST, reader_of(&packed), sizeof(zeros) + 1, &plain));
	cr_assert(decompressor_unpack(
		decompressor, COMPRESS_FIRST, reader_of(&packed), sizeof(zeros), &plain));
	cr_assert_eq(memcmp(plain.data, zeros, sizeof(zeros)), 0);
	compressor_free(compressor);
	decompressor_free(decompressor);
	buf_free(&packed);
	buf_free(&plain);
}

Test(compress, noise_is_soon_passed_through_and_text_is_then_packed_again)
{
	struct compressor *compressor = compressor_new();
	struct buf noise = {0}, packed = {0};
	static const uint8_t zeros[65536];
	uint64_t seed = 7;
	int plain = 0;

	for (int i = 0; i < 40; i++) {
		noise.len = 0;
		add_noise(&noise, sizeof(zeros), &seed);
		plain += compressor_pack(compressor, reader_of(&noise), false, &packed) ==
			COMPRESS_NONE;
	}
	cr_assert_gt(plain, 25);
	plain = 0;
	for (int i = 0; i < 40; i++)
		plain += compressor_pack(compressor, (struct reader){zeros, sizeof(zeros)}, false,
				 &packed) == COMPRESS_NONE;
	cr_assert_lt(plain, 10);
	compressor_free(compressor);
	buf_free(&noise);
	buf_free(&packed);
}

/* What a megabyte of noise costs when it comes again, 4 MiB later. */
static size_t cost_of_a_far_repeat(size_t sent_bytes, double waited_seconds)
{
	struct compressor *compressor = compressor_new();
	struct buf noise = {0}, packed = {0};
	uint64_t seed = 7;

	add_noise(&noise, 4 << 20, &seed);
	compressor_sent(compressor, sent_bytes, waited_seconds);
	(void)compressor_pack(compressor, reader_of(&noise), false, &packed);
	packed.len = 0;
	cr_assert_eq(
		compressor_pack(compressor, (struct reader){noise.data, 1 << 20}, true, &packed),
		COMPRESS_NEXT);

	const size_t cost = packed.len;
	compressor_free(compressor);
	buf_free(&noise);
	buf_free(&packed);
	return cost;
}

Test(compress, only_a_slow_link_gets_the_long_search)
{
	cr_assert_lt(cost_of_a_far_repeat(2000000, 1), 10000);
	cr_assert_gt(cost_of_a_far_repeat(200000000, 1), 1 << 20);
}

Test(compress, a_gulp_of_a_slow_link_does_not_end_the_stream)
{
	struct compressor *compressor = compressor_new();
	struct buf packed = {0};
	static const uint8_t zeros[65536];
	const struct reader block = {zeros, sizeof(zeros)};

	compressor_sent(compressor, 2000000, 1);
	cr_assert_eq(compressor_pack(compressor, block, false, &packed), COMPRESS_FIRST);
	for (int i = 0; i < 5; i++) {
		compressor_sent(compressor, 3000000, 0);
		cr_assert_eq(compressor_pack(compressor, block, false, &packed), COMPRESS_NEXT);
		compressor_sent(compressor, 1, 1);
	}
	cr_assert_eq(compressor_pack(compressor, block, false, &packed), COMPRESS_NEXT);
	compressor_sent(compressor, 5000000, 0);
	cr_assert_eq(compressor_pack(compressor, block, false, &packed), COMPRESS_FIRST);
	compressor_free(compressor);
	buf_free(&packed);
}
