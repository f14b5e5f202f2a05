/* Reading one file: to describe it, or to turn it into operations. */
#include <errno.h>
#include <stdlib.h>

#include "ccsync/delta/chunks.h"
#include "ccsync/delta/signature.h"
#include "ccsync/os/file.h"
#include "ccsync/tree/local/local.h"

/* Small enough to stay in the processor's cache; and copies go out while the rest is read. */
enum { READ_STEP = 512 * 1024, COPY_STEP = 4 << 20 };

/* One pass over a range of a file. */
struct pass {
	int fd;
	uint64_t at, end;
	struct hasher *hasher;
	struct chunker *chunker;        /* or NULL */
	struct buf *content;            /* or NULL; gets all of it */
	const struct delta_output *out; /* or NULL */
};

static bool digest(const struct pass *pass, struct buf *window, bool last)
{
	struct reader input = reader_of(window);

	if (pass->chunker != NULL) {
		const bool ok = chunker_feed(pass->chunker, &input, last, pass->out);

		buf_consume(window, window->len - input.left);
		return ok;
	}
	window->len = 0;
	return pass->out == NULL || pass->out->literal(pass->out->context, input.next, input.left);
}

/* FAULT_SKIPPED means that the output stopped it. A short file moves `end` back. */
static enum fault run_pass(struct pass *pass)
{
	struct buf own = {0}, *window = pass->content != NULL ? pass->content : &own;
	enum fault fault = FAULT_NONE;

	while (fault == FAULT_NONE && pass->at < pass->end) {
		const size_t want = (size_t)MIN_OF(pass->end - pass->at, READ_STEP);
		uint8_t *room = buf_reserve(window, want);
		const ssize_t got = fd_read_at(pass->fd, room, want, pass->at);

		if (got < 0) {
			fault = fault_from_errno(errno);
			break;
		}
		hasher_add(pass->hasher, room, (size_t)got);
		window->len += (size_t)got;
		pass->at += (size_t)got;
		if ((size_t)got < want)
			pass->end = pass->at;
		if (pass->content == NULL && !digest(pass, window, pass->at == pass->end))
			fault = FAULT_SKIPPED;
	}
	buf_free(&own);
	return fault;
}

enum fault local_hash_range(int fd, uint64_t offset, uint64_t *len, struct hasher *hasher)
{
	struct pass pass = {fd, offset, offset + *len, hasher};
	const enum fault fault = run_pass(&pass);

	*len = pass.at - offset;
	return fault;
}

static struct pass pass_over(int fd, const struct stamp *stamp, uint64_t offset, uint64_t length)
{
	const uint64_t start = MIN_OF(offset, stamp->size);

	return (struct pass){fd, start, start + MIN_OF(length, stamp->size - start), hasher_new()};
}

static void pass_free(struct pass *pass)
{
	hasher_free(pass->hasher);
	chunker_free(pass->chunker);
	fd_close(&pass->fd);
}

void local_describe_one(const struct local *local, struct description *item)
{
	struct stamp stamp = {0};
	struct buf content = {0};
	int fd = -1;

	item->fault = local_open_file(local, item->path, &fd, &stamp);
	if (item->fault != FAULT_NONE)
		return;

	struct pass pass = pass_over(fd, &stamp, item->offset, item->length);
	const uint64_t start = pass.at;
	if (item->basis.kind == BASIS_CHUNKS)
		pass.chunker = chunker_new(stamp.size, (struct reader){0});
	else if (item->basis.kind == BASIS_SIGNATURE && stamp.size <= SIGNATURE_CONTENT_MAX)
		pass.content = &content;
	item->fault = run_pass(&pass);
	item->hash = hasher_result(pass.hasher);
	item->size = pass.at - start;
	if (pass.chunker != NULL)
		buf_add(&item->basis.data, chunker_list(pass.chunker).next,
			chunker_list(pass.chunker).left);
	else if (pass.content != NULL)
		signature_make(reader_of(&content), &item->basis.data);
	buf_free(&content);
	pass_free(&pass);
}

/* Turns a delta into operations: drops what the receiver has, and joins neighbouring copies. */
struct emitter {
	const struct sink *sink;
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
		const struct op op = {
			OP_LITERAL, .bytes = bytes + at, .length = MIN_OF(n - at, OP_LITERAL_MAX)};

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
	if ((offset != e->copy.offset + e->copy.length || e->copy.length >= COPY_STEP) &&
		!flush_copy(e))
		return false;
	if (e->copy.length == 0)
		e->copy.offset = offset;
	e->copy.length += n - skipped;
	return true;
}

/* A file that changed while it was read will do only if what was read is still its beginning. */
static enum fault check_stable(const struct pass *pass, const struct stamp *before)
{
	struct stamp after = {0};
	uint64_t len = before->size;
	enum fault fault = local_stamp_of(pass->fd, &after);

	if (pass->at < before->size)
		return FAULT_UNSTABLE;
	if (fault != FAULT_NONE || (stamp_matches(before, &after) && !before->racy))
		return fault;

	struct hasher *again = hasher_new();
	fault = local_hash_range(pass->fd, 0, &len, again);
	if (fault == FAULT_NONE && !hash_equal(hasher_result(again), hasher_result(pass->hasher)))
		fault = FAULT_UNSTABLE;
	hasher_free(again);
	return fault;
}

static enum fault encode_whole(
	struct pass *pass, const struct fetch *fetch, const struct stamp *stamp)
{
	const enum basis_kind kind = fetch->basis != NULL ? fetch->basis->kind : BASIS_NONE;
	const struct reader basis =
		kind != BASIS_NONE ? reader_of(&fetch->basis->data) : (struct reader){0};
	struct buf content = {0};

	if (fetch->offset > stamp->size)
		return FAULT_UNSTABLE;
	if (kind == BASIS_SIGNATURE && stamp->size <= SIGNATURE_CONTENT_MAX)
		pass->content = &content;
	else if (kind == BASIS_CHUNKS || fetch->want_chunks)
		pass->chunker =
			chunker_new(stamp->size, kind == BASIS_CHUNKS ? basis : (struct reader){0});

	enum fault fault = run_pass(pass);
	if (fault == FAULT_NONE)
		fault = check_stable(pass, stamp);
	if (fault == FAULT_NONE && pass->content != NULL &&
		!signature_delta(basis, reader_of(&content), pass->out))
		fault = FAULT_SKIPPED;
	pass->content = NULL;
	buf_free(&content);
	return fault;
}

bool local_produce_one(const struct local *local, const struct fetch *fetch, size_t index,
	const struct sink *sink, struct error *err)
{
	const bool whole = fetch->length == WHOLE_FILE;
	struct emitter emitter = {sink, err, whole ? fetch->offset : 0, {OP_COPY}};
	const struct delta_output out = {emit_literal, emit_copy, &emitter};
	struct op end = {OP_END};
	int fd = -1;

	if (!sink->put(sink->context, &(struct op){OP_BEGIN, .index = index}, err))
		return false;
	end.fault = local_open_file(local, fetch->path, &fd, &end.stamp);

	struct pass pass = pass_over(fd, &end.stamp, whole ? 0 : fetch->offset, fetch->length);
	const uint64_t start = pass.at;
	pass.out = &out;
	if (end.fault == FAULT_NONE)
		end.fault = whole ? encode_whole(&pass, fetch, &end.stamp) : run_pass(&pass);
	end.kind = end.fault == FAULT_NONE ? OP_END : OP_FAIL;
	end.hash = hasher_result(pass.hasher);
	end.length = pass.at - start;
	if (pass.chunker != NULL && fetch->want_chunks)
		end.chunks = chunker_list(pass.chunker);

	const bool ok = end.fault != FAULT_SKIPPED && flush_copy(&emitter) &&
		sink->put(sink->context, &end, err);
	pass_free(&pass);
	return ok;
}
