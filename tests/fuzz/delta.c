/* Descriptions of a basis. Whatever one says, the delta must account for all of the content. */
#include <string.h>

#include "ccsync/delta/chunker.h"
#include "ccsync/delta/signature.h"
#include "fuzz.h"

enum { CONTENT_BYTES = 12 * 1024 };

static struct reader content(void)
{
	static uint8_t bytes[CONTENT_BYTES];
	static bool made;

	for (uint32_t i = 0; !made && i < CONTENT_BYTES; i++)
		bytes[i] = (uint8_t)hash_of(&i, sizeof(i)).low;
	made = true;
	return (struct reader){bytes, CONTENT_BYTES};
}

static bool take_literal(void *context, const uint8_t *bytes, size_t n)
{
	uint64_t *done = context;

	REQUIRE(n <= CONTENT_BYTES - *done && memcmp(bytes, content().next + *done, n) == 0);
	*done += n;
	return true;
}

static bool take_copy(void *context, uint64_t offset, uint64_t n)
{
	uint64_t *done = context;

	REQUIRE(n <= CONTENT_BYTES - *done && offset <= INT64_MAX - n);
	*done += n;
	return true;
}

static void run_chunks(struct reader input)
{
	struct chunker *chunker = chunker_new(CONTENT_BYTES, input);
	struct reader rest = content();
	uint64_t done = 0;

	(void)chunker_list_is_valid(input, CONTENT_BYTES);
	REQUIRE(chunker_feed(
		chunker, &rest, true, &(struct delta_output){take_literal, take_copy, &done}));
	REQUIRE(done == CONTENT_BYTES &&
		chunker_list_is_valid(chunker_list(chunker), CONTENT_BYTES));
	chunker_free(chunker);
}

static void add_seed_chunks(void)
{
	struct chunker *chunker = chunker_new(CONTENT_BYTES, (struct reader){0});
	struct reader rest = content();
	struct buf seed = {0};

	REQUIRE(chunker_feed(chunker, &rest, true, NULL));
	buf_add(&seed, chunker_list(chunker).next, chunker_list(chunker).left);
	seed_add(&seed);
	chunker_free(chunker);
}

static void run_signature(struct reader input)
{
	uint64_t done = 0;

	REQUIRE(signature_delta(
		input, content(), &(struct delta_output){take_literal, take_copy, &done}));
	REQUIRE(done == CONTENT_BYTES);
}

static void add_seed_signature(void)
{
	struct buf seed = {0};

	signature_make(content(), &seed);
	seed_add(&seed);
}

const struct target chunks_target = {"chunks", run_chunks, add_seed_chunks, 4000};
const struct target signature_target = {"signature", run_signature, add_seed_signature, 4000};
