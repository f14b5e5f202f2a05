/*
 * The helper's protocol: its blocks, the requests that the helper reads, and the replies that the
 * client reads. For the last two, each part of the input is a message's type and its content.
 */
#include "ccsync/tree/helper.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/delta/compress.h"
#include "ccsync/os/file.h"
#include "ccsync/tree/helper/server.h"
#include "fuzz.h"
#include "tree/helper/expected.h"
#include "tree/helper/wire.h"

/* ---- All by which a request could reach a file, a program or a socket. ---- */

struct tree *no_disk(const char *root) IN_PLACE_OF(local_tree_new);
bool no_program(const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err) IN_PLACE_OF(process_capture);
int no_socket(int domain, int type, int protocol) IN_PLACE_OF(socket);
bool no_load(const char *root, struct hash digest, struct listing *listing)
	IN_PLACE_OF(expected_load);
void no_store(const char *root, const struct listing *listing) IN_PLACE_OF(expected_store);

struct tree *no_disk(const char *root)
{
	(void)root;
	return fake_tree_new();
}

bool no_program(const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err)
{
	buf_add_text(&result->out, spec->argv[0]);
	return input == NULL || input->len == 0 || error_set(err, ERROR_FAILED, NULL, "it failed");
}

int no_socket(int domain, int type, int protocol)
{
	(void)domain;
	(void)type;
	(void)protocol;
	return -1;
}

bool no_load(const char *root, struct hash digest, struct listing *listing)
{
	(void)root;
	if (digest.low == 0)
		return false;
	(void)listing_add_path(listing, "d/A");
	(void)listing_add_path(listing, "d/B");
	return true;
}

void no_store(const char *root, const struct listing *listing)
{
	(void)root;
	(void)expected_digest(listing);
}

/* ---- Streams over files ---- */

#define NOWHERE "/dev/null"

static struct stream open_stream(struct reader bytes, const char *out)
{
	char *in = scratch_write("in", "", bytes);
	struct stream stream;

	stream_init(&stream, open(in, O_RDONLY | O_CLOEXEC),
		open(out, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), "the peer");
	free(in);
	return stream;
}

static void close_stream(struct stream *stream)
{
	fd_close(&stream->in);
	fd_close(&stream->out);
	stream_free(stream);
}

static struct stream open_messages(struct reader parts, const char *out)
{
	struct buf blocks = {0};

	while (parts.left > 0) {
		struct reader part = input_part(&parts);
		const uint8_t type = input_byte(&part);
		const uint32_t size = (uint32_t)(1 + sizeof(uint32_t) + part.left);

		buf_u8(&blocks, COMPRESS_NONE);
		buf_u32(&blocks, size);
		buf_u32(&blocks, size);
		buf_u8(&blocks, type);
		buf_bytes(&blocks, part.next, part.left);
	}

	const struct stream stream = open_stream(reader_of(&blocks), out);
	buf_free(&blocks);
	return stream;
}

/* Appends each message up to the first flaw as a part. */
static void read_messages(struct reader blocks, struct buf *parts)
{
	struct stream stream = open_stream(blocks, NOWHERE);
	struct wire *wire = wire_new(&stream);
	enum wire_message type = WIRE_DONE;
	struct error err;

	for (struct reader content = {0}; wire_receive(wire, &type, &content, &err);) {
		REQUIRE(type < WIRE_MESSAGE_COUNT && content.left <= WIRE_BLOCK_MAX);
		buf_u8(parts, (uint8_t)type);
		buf_add(parts, content.next, content.left);
		buf_add_text(parts, PART_END);
	}
	REQUIRE(stream.broken);
	wire_free(wire);
	close_stream(&stream);
}

/* ---- The targets ---- */

static void run_blocks(struct reader input)
{
	struct buf parts = {0};

	read_messages(input, &parts);
	buf_free(&parts);
}

static void serve(struct reader requests, const char *out)
{
	struct stream stream = open_messages(requests, out);
	struct error err;

	(void)helper_server_run(stream.in, stream.out, &err);
	close_stream(&stream);
}

static void run_requests(struct reader input)
{
	serve(input, NOWHERE);
}

enum { CALL_RUN = 2 * TREE_CALL_COUNT, CALL_COUNT };

static void call(unsigned number, struct reader replies, const char *out)
{
	struct stream stream = open_messages(replies, out);
	struct helper *helper = helper_open(&stream);
	struct tree *tree = helper_tree_new(helper, "root");
	struct process_result result = {0};
	struct error err;

	if (number != CALL_RUN)
		tree_call(tree, number);
	else if (helper_run(helper,
			 &(struct process_spec){.argv = (const char *[]){"squeue", NULL}}, NULL,
			 &result, &err))
		REQUIRE(result.status >= 0 && result.status <= UINT8_MAX);
	process_result_free(&result);
	tree_free(tree);
	helper_free(helper);
	close_stream(&stream);
}

static void run_replies(struct reader input)
{
	const unsigned number = input_byte(&input) % CALL_COUNT;

	call(number, input, NOWHERE);
}

/* ---- The seeds are what the two ends say to each other. ---- */

#define SAID "said"

static void read_said(size_t skipped, struct buf *parts)
{
	struct buf blocks = {0};
	struct error err;

	REQUIRE(file_read(&blocks, SAID, WIRE_BLOCK_MAX, NULL, &err));
	buf_consume(&blocks, skipped);
	read_messages(reader_of(&blocks), parts);
	buf_free(&blocks);
}

/* Leaves the call's requests in SAID, and appends the reply to the first. */
static void converse(unsigned number, struct buf *replies)
{
	struct buf requests = {0}, answer = {0};

	call(number, reader_of(&answer), SAID);
	read_said(0, &requests);
	serve(reader_of(&requests), SAID);
	read_said(strlen(HELPER_GREETING), &answer);
	call(number, reader_of(&answer), SAID);
	buf_add(replies, answer.data, answer.len);
	buf_free(&answer);
	buf_free(&requests);
}

static void add_seed_blocks(void)
{
	for (unsigned number = 0; number < TREE_CALL_COUNT; number++) {
		struct buf replies = {0};

		converse(number, &replies);
		seed_file(SAID);
		buf_free(&replies);
	}
}

static void add_seed_requests(void)
{
	for (unsigned number = 0; number < CALL_COUNT; number++) {
		struct buf replies = {0}, requests = {0};

		converse(number, &replies);
		read_said(0, &requests);
		seed_add(&requests);
		buf_free(&replies);
	}
}

static void add_seed_replies(void)
{
	for (unsigned number = 0; number < CALL_COUNT; number++) {
		struct buf seed = {0};

		buf_u8(&seed, (uint8_t)number);
		converse(number, &seed);
		seed_add(&seed);
	}
}

const struct target helper_blocks_target = {"helper-blocks", run_blocks, add_seed_blocks, 6000};
const struct target helper_requests_target = {
	"helper-requests", run_requests, add_seed_requests, 6000};
const struct target helper_replies_target = {"helper-replies", run_replies, add_seed_replies, 6000};
