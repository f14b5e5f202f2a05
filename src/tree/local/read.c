/* Reading files: to describe them, or to turn them into operations. */
#include "tree/local/read.h"

#include <errno.h>
#include <stdlib.h>

#include "ccsync/delta/chunker.h"
#include "ccsync/delta/signature.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "tree/local/sparse.h"

/* Small enough to stay in the processor's cache; and copies go out while the rest is read. */
enum { READ_STEP = 512 * 1024, COPY_STEP = 4 << 20 };
/* A file that has not changed for this long has no dirty pages. */
enum { DIRTY_SECONDS = 900 };
enum { STALE_HANDLE_TRIES = 3 };

/* A range of a file that is read once, and where its bytes go. */
struct range_read {
	int fd;
	uint64_t at, end;
	struct hasher *hasher;
	struct chunker *chunker;        /* or NULL */
	struct buf *content;            /* or NULL; gets all of it */
	const struct delta_output *out; /* or NULL */
};

static bool consume_window(const struct range_read *range, struct buf *window, bool last)
{
	struct reader input = reader_of(window);

	if (range->chunker != NULL) {
		const bool ok = chunker_feed(range->chunker, &input, last, range->out);

		buf_consume(window, window->len - input.left);
		return ok;
	}
	window->len = 0;
	return range->out == NULL ||
		range->out->literal(range->out->context, input.next, input.left);
}

/* FAULT_SKIPPED means that the output stopped it. A short file moves `end` back. */
static enum fault read_range(struct range_read *range)
{
	struct buf own = {0}, *window = range->content != NULL ? range->content : &own;
	struct sparse_hole hole = {0};
	enum fault fault = FAULT_NONE;

	while (fault == FAULT_NONE && range->at < range->end) {
		const size_t want = (size_t)MIN_OF(range->end - range->at, READ_STEP);
		uint8_t *room = buf_reserve(window, want);
		const ssize_t got = sparse_read_at(range->fd, &hole, room, want, range->at);

		if (got < 0) {
			fault = fault_from_errno(errno);
			break;
		}
		hasher_add(range->hasher, room, (size_t)got);
		window->len += (size_t)got;
		range->at += (size_t)got;
		if ((size_t)got < want)
			range->end = range->at;
		if (range->content == NULL &&
			!consume_window(range, window, range->at == range->end))
			fault = FAULT_SKIPPED;
	}
	buf_free(&own);
	return fault;
}

enum fault local_read_hash_range(int fd, uint64_t offset, uint64_t *len, struct hasher *hasher)
{
	struct range_read range = {.fd = fd, .at = offset, .end = offset + *len, .hasher = hasher};
	const enum fault fault = read_range(&range);

	*len = range.at - offset;
	return fault;
}

static struct range_read range_of(
	int fd, const struct stamp *stamp, uint64_t offset, uint64_t length)
{
	const uint64_t start = MIN_OF(offset, stamp->size);

	return (struct range_read){.fd = fd,
		.at = start,
		.end = start + MIN_OF(length, stamp->size - start),
		.hasher = hasher_new()};
}

static void range_free(struct range_read *range)
{
	hasher_free(range->hasher);
	chunker_free(range->chunker);
	fd_close(&range->fd);
}

/* The stamp of a file that is read whole will vouch for its hash, so later writes must alter it. */
static enum fault open_file(const struct at_path_root *root, const char *path, uint64_t length,
	int *fd, struct stamp *stamp)
{
	const enum fault fault = at_path_open_file(root, path, fd, stamp);

	if (fault == FAULT_NONE && length == TREE_WHOLE_FILE &&
		stamp->ctime_ns / NS_PER_SECOND > clock_wall_seconds() - DIRTY_SECONDS)
		platform_date_mapped_writes(*fd);
	return fault;
}

static void describe(const struct at_path_root *root, struct tree_description *item)
{
	struct stamp stamp = {0};
	struct buf content = {0};
	int fd = -1;

	item->fault = open_file(root, item->path, item->length, &fd, &stamp);
	if (item->fault != FAULT_NONE)
		return;

	struct range_read range = range_of(fd, &stamp, item->offset, item->length);
	const uint64_t start = range.at;
	if (item->basis.kind == TREE_BASIS_CHUNKS)
		range.chunker = chunker_new(stamp.size, (struct reader){0});
	else if (item->basis.kind == TREE_BASIS_SIGNATURE && stamp.size <= SIGNATURE_CONTENT_MAX)
		range.content = &content;
	item->fault = read_range(&range);
	item->hash = hasher_result(range.hasher);
	item->size = range.at - start;
	if (range.chunker != NULL)
		buf_add(&item->basis.data, chunker_list(range.chunker).next,
			chunker_list(range.chunker).left);
	else if (range.content != NULL)
		signature_make(reader_of(&content), &item->basis.data);
	buf_free(&content);
	range_free(&range);
}

void local_read_describe(const struct at_path_root *root, struct tree_description *item)
{
	describe(root, item);
	for (int tries = 1; item->fault == FAULT_STALE_HANDLE && tries < STALE_HANDLE_TRIES;
		tries++) {
		item->basis.data.len = 0;
		describe(root, item);
	}
}

/* Turns a delta into operations: drops what the receiver has, and joins neighbouring copies. */
struct emitter {
	const struct tree_sink *sink;
	struct error *err;
	uint64_t skip;
	struct op copy;
};

static bool flush_copy(struct emitter *e)
{
	const struct op copy = e->copy;

	e->copy.length = 0;
	return copy.length == 0 || e->sink->put(e->sink->context, &copy, e->err);
}

static bool emit_literal(void *context, const uint8_t *bytes, size_t n)
{
	struct emitter *e = context;
	size_t at = (size_t)MIN_OF(e->skip, n);

	e->skip -= at;
	for (; at < n; at += OP_LITERAL_MAX) {
		const struct op op = {.kind = OP_LITERAL,
			.bytes = bytes + at,
			.length = MIN_OF(n - at, OP_LITERAL_MAX)};

		if (!flush_copy(e) || !e->sink->put(e->sink->context, &op, e->err))
			return false;
	}
	return true;
}

static bool emit_copy(void *context, uint64_t offset, uint64_t n)
{
	struct emitter *e = context;
	const uint64_t skipped = MIN_OF(e->skip, n);

	e->skip -= skipped;
	offset += skipped;
	if (offset != e->copy.offset + e->copy.length && !flush_copy(e))
		return false;
	if (e->copy.length == 0)
		e->copy.offset = offset;
	e->copy.length += n - skipped;
	if (e->copy.length < COPY_STEP)
		return true;

	/* A long copy is cut between blocks, so that the receiver can clone all of them. */
	const uint64_t end = e->copy.offset + e->copy.length, rest = end % COPY_STEP;
	e->copy.length -= rest;

	const bool ok = flush_copy(e);
	e->copy.offset = end - rest;
	e->copy.length = rest;
	return ok;
}

/* A file that changed while it was read will do only if what was read is still its beginning. */
static enum fault check_stable(const struct range_read *range, const struct stamp *before)
{
	struct stamp after = {0};
	uint64_t len = before->size;
	enum fault fault = at_path_stamp_fd(range->fd, &after);

	if (range->at < before->size)
		return FAULT_UNSTABLE;
	if (fault != FAULT_NONE || (stamp_matches(before, &after) && !before->racy))
		return fault;

	struct hasher *again = hasher_new();
	fault = local_read_hash_range(range->fd, 0, &len, again);
	if (fault == FAULT_NONE && !hash_equal(hasher_result(again), hasher_result(range->hasher)))
		fault = FAULT_UNSTABLE;
	hasher_free(again);
	return fault;
}

static enum fault encode_whole(
	struct range_read *range, const struct tree_fetch *fetch, const struct stamp *stamp)
{
	const enum tree_basis_kind kind =
		fetch->basis != NULL ? fetch->basis->kind : TREE_BASIS_NONE;
	const struct reader basis =
		kind != TREE_BASIS_NONE ? reader_of(&fetch->basis->data) : (struct reader){0};
	struct buf content = {0};

	if (fetch->offset > stamp->size)
		return FAULT_UNSTABLE;
	if (kind == TREE_BASIS_SIGNATURE && stamp->size <= SIGNATURE_CONTENT_MAX)
		range->content = &content;
	else if (kind == TREE_BASIS_CHUNKS || fetch->want_chunks)
		range->chunker = chunker_new(
			stamp->size, kind == TREE_BASIS_CHUNKS ? basis : (struct reader){0});
	if (range->chunker != NULL && fetch->guess_growth)
		chunker_guess_growth(range->chunker, range->fd);

	enum fault fault = read_range(range);
	if (fault == FAULT_NONE)
		fault = check_stable(range, stamp);
	if (fault == FAULT_NONE && range->content != NULL &&
		!signature_delta(basis, reader_of(&content), range->out))
		fault = FAULT_SKIPPED;
	range->content = NULL;
	buf_free(&content);
	return fault;
}

/* Puts one file into the sink, from OP_BEGIN to its end. False only if the sink failed. */
static bool produce_file(const struct at_path_root *root, const struct tree_fetch *fetch,
	size_t index, const struct tree_sink *sink, struct error *err)
{
	const bool whole = fetch->length == TREE_WHOLE_FILE;
	struct emitter emitter = {.sink = sink,
		.err = err,
		.skip = whole ? fetch->offset : 0,
		.copy = {.kind = OP_COPY}};
	const struct delta_output out = {
		.literal = emit_literal, .copy = emit_copy, .context = &emitter};
	struct op end = {.kind = OP_END};
	int fd = -1;

	if (!sink->put(sink->context, &(struct op){.kind = OP_BEGIN, .index = index}, err))
		return false;
	end.fault = open_file(root, fetch->path, fetch->length, &fd, &end.stamp);

	struct range_read range =
		range_of(fd, &end.stamp, whole ? 0 : fetch->offset, fetch->length);
	const uint64_t start = range.at;
	range.out = &out;
	if (end.fault == FAULT_NONE)
		end.fault = whole ? encode_whole(&range, fetch, &end.stamp) : read_range(&range);
	end.kind = end.fault == FAULT_NONE ? OP_END : OP_FAIL;
	end.hash = hasher_result(range.hasher);
	end.length = range.at - start;
	if (range.chunker != NULL && fetch->want_chunks)
		end.chunks = chunker_list(range.chunker);

	const bool ok = end.fault != FAULT_SKIPPED && flush_copy(&emitter) &&
		sink->put(sink->context, &end, err);
	range_free(&range);
	return ok;
}

/* ---- Many files in order. Workers read the small ones ahead, a batch at a time. ---- */

enum {
	AHEAD_FILE_BYTES = 2 << 20,
	BATCH_BYTES = 4 << 20,
	BATCH_FILES_FIRST = 16,
	BATCH_FILES_MAX = 512,
	GROWTH_ALLOWED = 64 * 1024,
};

struct prefetched {
	const struct at_path_root *root;
	const struct tree_fetch *fetch;
	size_t index;
	struct buf ops;
	bool ready; /* otherwise it is large, and is read when its turn comes */
};

struct batch {
	struct prefetched files[BATCH_FILES_MAX];
	size_t count;
};

static uint64_t expected_bytes(const struct tree_fetch *fetch)
{
	return fetch->size > 0 ? MIN_OF(fetch->size, fetch->length) : 0;
}

static bool keep_op(void *context, const struct op *op, struct error *err)
{
	struct prefetched *file = context;

	(void)err;
	op_write(&file->ops, op);
	return file->ops.len <= expected_bytes(file->fetch) + GROWTH_ALLOWED;
}

static void read_ahead(void *argument)
{
	struct prefetched *file = argument;

	file->ready = produce_file(
		file->root, file->fetch, file->index, &(struct tree_sink){keep_op, file}, NULL);
}

static void start_batch(const struct at_path_root *root, struct pool *pool,
	const struct tree_fetch *fetches, size_t from, size_t to, struct batch *batch)
{
	uint64_t bytes = 0;

	for (batch->count = 0; from < to && bytes < BATCH_BYTES; from++) {
		struct prefetched *file = &batch->files[batch->count++];

		*file = (struct prefetched){.root = root, .fetch = &fetches[from], .index = from};
		bytes += expected_bytes(file->fetch);
		if (expected_bytes(file->fetch) <= AHEAD_FILE_BYTES)
			pool_submit(pool, read_ahead, file, from, 0);
	}
}

static bool emit_file(
	const struct prefetched *file, const struct tree_sink *sink, struct error *err)
{
	struct reader ops = reader_of(&file->ops);

	if (!file->ready)
		return produce_file(file->root, file->fetch, file->index, sink, err);
	for (struct op op; op_read(&ops, &op);)
		if (!sink->put(sink->context, &op, err))
			return false;
	return true;
}

bool local_read_produce(const struct at_path_root *root, struct pool *pool,
	const struct tree_fetch *fetches, size_t count, const struct tree_sink *sink,
	struct error *err)
{
	struct batch *batches = xcalloc(2, sizeof(*batches));
	size_t started = 0, files = BATCH_FILES_FIRST;
	bool ok = true;

	for (size_t turn = 0; turn == 0 || batches[turn % 2].count > 0; turn++) {
		struct batch *ready = &batches[turn % 2], *next = &batches[(turn + 1) % 2];

		pool_wait(pool);
		start_batch(root, pool, fetches, started, ok ? MIN_OF(started + files, count) : 0,
			next);
		started += next->count;
		files = MIN_OF(files * 2, BATCH_FILES_MAX);
		for (size_t i = 0; i < ready->count; i++) {
			ok = ok && emit_file(&ready->files[i], sink, err);
			buf_free(&ready->files[i].ops);
		}
	}
	free(batches);
	return ok;
}
