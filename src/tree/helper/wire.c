/* Blocks and messages on the helper's stream. */
#include "tree/helper/wire.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/delta/compress.h"
#include "ccsync/os/clock.h"

#define WITHOUT_HELPER "`helper = no` in the settings avoids the helper"

/* A block is its packing, its stored size, its plain size, and its bytes. */
enum { HEADER_BYTES = 9, MESSAGE_HEADER_BYTES = 5 };
/* Single bytes between blocks. MARK_EXTRA + N: the next block comes through extra stream N. */
enum { MARK_EXTRA = 0x80, MARK_EXTRA_END = 0xfe, MARK_HEARTBEAT = 0xff };
/* The first blocks are small, so that the connection is busy while the next are made. */
enum { FIRST_BLOCK_BYTES = 64 * 1024, BLOCK_BYTES = 256 * 1024 };

struct wire {
	struct stream *stream;
	pthread_mutex_t writing;
	struct compressor *compressor;
	struct decompressor *decompressor;
	struct buf gathered, packed; /* each starts with room for a header */
	size_t message_at, block_bytes;
	struct buf block;
	struct reader unread; /* of `block` */
	struct stream *extras[WIRE_EXTRA_MAX];
	size_t extra_count, turn;
	bool sends_on_extras;
	bool (*join)(void *, struct reader *);
	void *join_context;
	double asked_at, round_trip;
};

struct wire *wire_new(struct stream *stream)
{
	struct wire *wire = xcalloc(1, sizeof(*wire));

	wire->stream = stream;
	pthread_mutex_init(&wire->writing, NULL);
	wire->compressor = compressor_new();
	wire->decompressor = decompressor_new();
	wire->block_bytes = FIRST_BLOCK_BYTES;
	buf_add(&wire->gathered, (uint8_t[HEADER_BYTES]){0}, HEADER_BYTES);
	buf_add(&wire->packed, (uint8_t[HEADER_BYTES]){0}, HEADER_BYTES);
	return wire;
}

void wire_free(struct wire *wire)
{
	if (wire == NULL)
		return;
	pthread_mutex_destroy(&wire->writing);
	compressor_free(wire->compressor);
	decompressor_free(wire->decompressor);
	buf_free(&wire->gathered);
	buf_free(&wire->packed);
	buf_free(&wire->block);
	free(wire);
}

static bool write_block(struct wire *wire, const struct buf *block, bool last, struct error *err)
{
	const size_t extra = last || !wire->sends_on_extras
		? wire->extra_count
		: wire->turn++ % (wire->extra_count + 1);

	if (extra == wire->extra_count)
		return stream_write(wire->stream, block->data, block->len, err);
	if (stream_write(wire->stream, &(uint8_t){(uint8_t)(MARK_EXTRA + extra)}, 1, err) &&
		stream_write(wire->extras[extra], block->data, block->len, err))
		return true;
	wire->stream->broken = true;
	return false;
}

static bool too_large(struct wire *wire, const char *direction, struct error *err)
{
	wire->stream->broken = true;
	return error_set(err, ERROR_FAILED, WITHOUT_HELPER,
		"a message %s %s is larger than the limit of %d MiB", direction, wire->stream->peer,
		WIRE_BLOCK_MAX >> 20);
}

static bool send_block(struct wire *wire, bool last, struct error *err)
{
	const struct reader plain = {
		wire->gathered.data + HEADER_BYTES, wire->gathered.len - HEADER_BYTES};

	if (plain.left == 0)
		return true;

	const enum compress_kind packing =
		compressor_pack(wire->compressor, plain, last, &wire->packed);
	struct buf *block = packing == COMPRESS_NONE ? &wire->gathered : &wire->packed;
	if (MAX_OF(plain.left, block->len - HEADER_BYTES) > WIRE_BLOCK_MAX)
		return too_large(wire, "for", err);
	block->data[0] = (uint8_t)packing;
	buf_patch_u32(block, 1, (uint32_t)(block->len - HEADER_BYTES));
	buf_patch_u32(block, 5, (uint32_t)plain.left);

	const double start = clock_elapsed();
	pthread_mutex_lock(&wire->writing);
	const bool ok = write_block(wire, block, last, err);
	pthread_mutex_unlock(&wire->writing);
	compressor_sent(wire->compressor, block->len, clock_elapsed() - start);
	wire->gathered.len = wire->packed.len = HEADER_BYTES;
	wire->block_bytes = last ? FIRST_BLOCK_BYTES : MIN_OF(wire->block_bytes * 2, BLOCK_BYTES);
	return ok;
}

struct buf *wire_begin(struct wire *wire, enum wire_message type)
{
	wire->message_at = wire->gathered.len;
	buf_u8(&wire->gathered, (uint8_t)type);
	buf_u32(&wire->gathered, 0);
	return &wire->gathered;
}

static void close_message(struct wire *wire)
{
	buf_patch_u32(&wire->gathered, wire->message_at + 1,
		(uint32_t)(wire->gathered.len - wire->message_at - MESSAGE_HEADER_BYTES));
}

bool wire_end(struct wire *wire, struct error *err)
{
	close_message(wire);
	return wire->gathered.len < wire->block_bytes || send_block(wire, false, err);
}

bool wire_flush(struct wire *wire, struct error *err)
{
	return send_block(wire, false, err);
}

bool wire_finish(struct wire *wire, struct error *err)
{
	close_message(wire);
	return send_block(wire, true, err);
}

bool wire_refuse(struct wire *wire, struct error *err)
{
	wire->stream->broken = true;
	return error_set(err, ERROR_FAILED,
		"run `ccsync disconnect` and try again; " WITHOUT_HELPER,
		"%s sent something that ccsync's protocol does not allow", wire->stream->peer);
}

struct block {
	uint8_t packing;
	uint32_t plain_size;
	struct reader stored, whole; /* `whole` has the header too */
};

static bool take_block(
	struct wire *wire, struct stream *from, struct block *block, struct error *err)
{
	struct reader header = {NULL, HEADER_BYTES};
	uint32_t stored_size = 0;

	if (!stream_peek(from, header.left, &header.next, err))
		return false;
	if (!reader_below(&header, COMPRESS_KIND_COUNT, &block->packing) ||
		!reader_u32(&header, &stored_size) || !reader_u32(&header, &block->plain_size))
		return wire_refuse(wire, err);
	if (stored_size > WIRE_BLOCK_MAX || block->plain_size > WIRE_BLOCK_MAX)
		return too_large(wire, "from", err);
	block->whole.left = HEADER_BYTES + (size_t)stored_size;
	if (!stream_take(from, block->whole.left, &block->whole.next, err))
		return false;
	block->stored = (struct reader){block->whole.next + HEADER_BYTES, stored_size};
	return true;
}

/* Gives the next byte, and consumes it if it is a mark rather than the start of a block. */
static bool take_mark(struct stream *from, uint8_t *mark, struct error *err)
{
	const uint8_t *first = NULL;

	if (!stream_peek(from, 1, &first, err))
		return false;
	*mark = *first;
	return *mark < MARK_EXTRA || stream_take(from, 1, &first, err);
}

void wire_time_reply(struct wire *wire)
{
	wire->asked_at = clock_elapsed();
}

static void time_round_trip(struct wire *wire)
{
	const double took = clock_elapsed() - wire->asked_at;

	if (wire->asked_at > 0 && (wire->round_trip <= 0 || took < wire->round_trip))
		wire->round_trip = took;
	wire->asked_at = 0;
}

static bool receive_block(struct wire *wire, struct error *err)
{
	struct block block = {0};
	uint8_t mark = MARK_HEARTBEAT;

	while (mark == MARK_HEARTBEAT)
		if (!take_mark(wire->stream, &mark, err))
			return false;
	time_round_trip(wire);
	if (mark >= MARK_EXTRA + wire->extra_count)
		return wire_refuse(wire, err);
	if (!take_block(wire, mark >= MARK_EXTRA ? wire->extras[mark - MARK_EXTRA] : wire->stream,
		    &block, err)) {
		wire->stream->broken = true;
		return false;
	}
	wire->block.len = 0;
	if (block.packing == COMPRESS_NONE)
		buf_add(&wire->block, block.stored.next, block.stored.left);
	else if (!decompressor_unpack(wire->decompressor, (enum compress_kind)block.packing,
			 block.stored, block.plain_size, &wire->block))
		return wire_refuse(wire, err);
	wire->unread = reader_of(&wire->block);
	return true;
}

double wire_round_trip(const struct wire *wire)
{
	return wire->round_trip;
}

bool wire_add_extra(struct wire *wire, struct stream *extra, bool sender)
{
	wire->sends_on_extras = sender;
	if (wire->extra_count == WIRE_EXTRA_MAX)
		return false;
	wire->extras[wire->extra_count++] = extra;
	return true;
}

void wire_on_join(struct wire *wire, bool (*join)(void *, struct reader *), void *context)
{
	wire->join = join;
	wire->join_context = context;
}

static bool pass_end_mark(const struct wire *wire, struct stream *extra)
{
	const uint8_t *mark = NULL;
	struct error ignored;

	if (wire->sends_on_extras)
		return stream_write(extra, &(uint8_t){MARK_EXTRA_END}, 1, &ignored);
	return stream_take(extra, 1, &mark, &ignored) && *mark == MARK_EXTRA_END;
}

/* One that does not end cleanly is broken, so that it is not used again. */
void wire_drop_extras(struct wire *wire)
{
	for (size_t i = 0; i < wire->extra_count; i++)
		wire->extras[i]->broken =
			wire->stream->broken || !pass_end_mark(wire, wire->extras[i]);
	wire->extra_count = 0;
	wire->join = NULL;
}

bool wire_forward(struct wire *wire, struct stream *other, bool outward, struct error *err)
{
	struct stream *from = outward ? other : wire->stream, *to = outward ? wire->stream : other;
	struct block block = {0};

	for (uint8_t mark = 0; take_mark(from, &mark, err);) {
		if (mark >= MARK_EXTRA)
			return mark == MARK_EXTRA_END ? stream_write(to, &mark, 1, err)
						      : wire_refuse(wire, err);
		if (!take_block(wire, from, &block, err) ||
			!stream_write(to, block.whole.next, block.whole.left, err))
			return false;
	}
	return false;
}

bool wire_receive(
	struct wire *wire, enum wire_message *type, struct reader *content, struct error *err)
{
	for (uint8_t byte = 0; wire->unread.left > 0 || receive_block(wire, err);) {
		if (!reader_below(&wire->unread, WIRE_MESSAGE_COUNT, &byte) ||
			!reader_bytes(&wire->unread, content))
			return wire_refuse(wire, err);
		*type = (enum wire_message)byte;
		if (*type != WIRE_JOIN || wire->join == NULL)
			return true;
		if (!wire->join(wire->join_context, content))
			return wire_refuse(wire, err);
	}
	return false;
}

bool wire_has_input(struct wire *wire)
{
	const uint8_t *first = NULL;
	struct error unused;

	if (wire->unread.left > 0)
		return true;
	while (stream_available(wire->stream) > 0 &&
		stream_peek(wire->stream, 1, &first, &unused)) {
		if (*first != MARK_HEARTBEAT)
			return true;
		(void)stream_take(wire->stream, 1, &first, &unused);
	}
	return false;
}

void wire_send_heartbeat(struct wire *wire)
{
	if (pthread_mutex_trylock(&wire->writing) != 0)
		return;
	/* If there is no room for it, the peer has enough to read. */
	const ssize_t written = write(wire->stream->out, &(uint8_t){MARK_HEARTBEAT}, 1);
	(void)written;
	pthread_mutex_unlock(&wire->writing);
}
