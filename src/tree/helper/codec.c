/* Field by field, as docs/internals/protocols.md describes. */
#include "tree/helper/codec.h"

#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/op.h"

/* Copies are tiny on the wire but keep the receiver busy, so they do not wait for a full block. */
enum { COPIED_BYTES_TO_FLUSH = 4 << 20 };

/* An operation counts for at least the smaller figure. */
enum { CHECK_EVERY_BYTES = 256 * 1024, OP_WEIGHT = 1024 };

/* A chunk list only saves bytes, so one that would not fit in a block is left out. */
static struct reader if_it_fits(struct reader list)
{
	return list.left <= CODEC_BASIS_MAX ? list : (struct reader){0};
}

bool codec_read_path(struct reader *r, const char **path)
{
	return reader_text(r, path) && path_is_safe(*path);
}

bool codec_read_flag(struct reader *r, bool *flag)
{
	uint8_t byte = 0;
	const bool ok = reader_below(r, 2, &byte);

	*flag = byte != 0;
	return ok;
}

bool codec_read_fault(struct reader *r, enum fault *fault)
{
	uint8_t byte = 0;

	if (!reader_below(r, FAULT_COUNT, &byte))
		return false;
	*fault = (enum fault)byte;
	return true;
}

void codec_write_texts(struct buf *b, const char *const *texts)
{
	for (; texts != NULL && *texts != NULL; texts++) {
		buf_u8(b, true);
		buf_text(b, *texts);
	}
	buf_u8(b, false);
}

bool codec_read_texts(struct reader *r, struct strlist *texts)
{
	for (bool more = false; codec_read_flag(r, &more);) {
		const char *text = NULL;

		if (!more)
			return true;
		if (!reader_text(r, &text))
			break;
		strlist_add(texts, text);
	}
	return false;
}

void codec_write_expected(struct buf *b, const struct listing_entry *entry)
{
	const struct stamp *stamp = &entry->stamp;
	struct stamp sent = {0};

	/* A folder's times change whenever a job writes there, and say nothing. */
	if (stamp->type == STAMP_FOLDER && entry->hashed)
		sent = (struct stamp){.type = STAMP_FOLDER, .mode = stamp->mode};
	else if (stamp->type == STAMP_FILE && entry->hashed)
		sent = *stamp;
	buf_text(b, entry->path);
	stamp_write(b, &sent);
}

bool codec_read_expected(struct reader *r, struct listing_entry *entry)
{
	*entry = (struct listing_entry){0};
	if (!codec_read_path(r, &entry->path) || !stamp_read(r, &entry->stamp))
		return false;
	entry->hashed = entry->stamp.type != STAMP_ABSENT;
	return true;
}

void codec_write_entry(struct buf *b, const struct listing_entry *entry)
{
	stamp_write(b, &entry->stamp);
	buf_u8(b, (uint8_t)entry->fault);
	buf_u8(b, entry->followed);
	buf_u32(b, entry->uid);
	buf_u32(b, entry->gid);
	buf_u64(b, (uint64_t)entry->atime);
	buf_u8(b, entry->hashed);
	if (entry->hashed)
		hash_write(b, entry->hash);
	if (entry->stamp.type == STAMP_LINK)
		buf_text(b, entry->link);
}

bool codec_read_entry(struct reader *r, struct listing_entry *entry)
{
	*entry = (struct listing_entry){.path = entry->path};
	return stamp_read(r, &entry->stamp) && codec_read_fault(r, &entry->fault) &&
		codec_read_flag(r, &entry->followed) && reader_u32(r, &entry->uid) &&
		reader_u32(r, &entry->gid) && reader_i64(r, &entry->atime) &&
		codec_read_flag(r, &entry->hashed) &&
		(!entry->hashed || hash_read(r, &entry->hash)) &&
		(entry->stamp.type != STAMP_LINK ||
			(reader_text(r, &entry->link) && strlen(entry->link) < PATH_BYTES_MAX));
}

void codec_write_basis(struct buf *b, const struct tree_basis *basis)
{
	const struct reader data = if_it_fits(reader_of(&basis->data));

	buf_u8(b, (uint8_t)basis->kind);
	buf_bytes(b, data.next, data.left);
}

bool codec_read_basis(struct reader *r, struct tree_basis *basis)
{
	struct reader data = {0};
	uint8_t kind = 0;

	if (!reader_below(r, TREE_BASIS_KIND_COUNT, &kind) || !reader_bytes(r, &data))
		return false;
	basis->kind = (enum tree_basis_kind)kind;
	buf_add(&basis->data, data.next, data.left);
	return true;
}

void codec_write_change(struct buf *b, const struct change *c)
{
	const bool reuses = change_has_source(c);
	const bool dated = c->time_rule == CHANGE_TIME_SOURCE;

	buf_u8(b, (uint8_t)c->kind);
	buf_text(b, c->path);
	buf_text(b, c->kind == CHANGE_FILE ? c->partial : c->from);
	stamp_write(b, &c->expect);
	stamp_write(b, reuses ? &c->from_expect : &(struct stamp){0});
	if (c->kind == CHANGE_COPY || c->kind == CHANGE_LINK_FILES)
		hash_write(b, c->hash);
	buf_u64(b, c->size);
	buf_u64(b, c->resume);
	buf_u8(b, (uint8_t)c->time_rule);
	buf_u64(b, dated ? (uint64_t)c->mtime_ns : 0);
	buf_u64(b, dated ? (uint64_t)c->atime : 0);
	buf_u8(b, (uint8_t)c->mode_rule);
	buf_u32(b, c->mode | (uint32_t)c->mode_changed << 16);
	buf_u32(b, c->gid);
	buf_u8(b, c->set_group);
	buf_u8(b, c->trash);
}

bool codec_read_change(struct reader *r, struct arena *strings, struct change *c)
{
	uint8_t kind = 0, time_rule = 0, mode_rule = 0;
	uint32_t mode = 0;

	if (!reader_below(r, CHANGE_KIND_COUNT, &kind) || !codec_read_path(r, &c->path) ||
		!reader_text(r, &c->from) || !stamp_read(r, &c->expect) ||
		!stamp_read(r, &c->from_expect) ||
		((kind == CHANGE_COPY || kind == CHANGE_LINK_FILES) && !hash_read(r, &c->hash)) ||
		!reader_u64(r, &c->size) || !reader_u64(r, &c->resume) ||
		!reader_below(r, CHANGE_TIME_COUNT, &time_rule) || !reader_i64(r, &c->mtime_ns) ||
		!reader_i64(r, &c->atime) || !reader_below(r, CHANGE_MODE_COUNT, &mode_rule) ||
		!reader_u32(r, &mode) || !reader_u32(r, &c->gid) ||
		!codec_read_flag(r, &c->set_group) || !codec_read_flag(r, &c->trash))
		return false;
	c->kind = (enum change_kind)kind;
	c->time_rule = (enum change_time_rule)time_rule;
	c->mode_rule = (enum change_mode_rule)mode_rule;
	c->mode = mode & 07777;
	c->mode_changed = mode >> 16 & 07777;
	c->path = arena_copy(strings, c->path, strlen(c->path));
	c->from = arena_copy(strings, c->from, strlen(c->from));
	if (c->kind == CHANGE_FILE) {
		c->partial = c->from;
		c->from = "";
	}
	return true;
}

void codec_write_place(struct buf *b, const struct tree_place *place)
{
	buf_u8(b, (uint8_t)place->fault);
	buf_text(b, place->resolved);
	buf_u8(b, place->has_space);
	buf_u64(b, place->bytes_free);
	buf_u64(b, place->bytes_total);
	buf_u64(b, place->files_free);
	buf_u64(b, place->files_total);
}

bool codec_read_place(struct reader *r, struct tree_place *place)
{
	const char *resolved = NULL;

	if (!codec_read_fault(r, &place->fault) || !reader_text(r, &resolved) ||
		!codec_read_flag(r, &place->has_space) || !reader_u64(r, &place->bytes_free) ||
		!reader_u64(r, &place->bytes_total) || !reader_u64(r, &place->files_free) ||
		!reader_u64(r, &place->files_total) ||
		(place->fault == FAULT_NONE && resolved[0] != '/'))
		return false;
	place->resolved = place->fault == FAULT_NONE ? xstrdup(resolved) : NULL;
	return true;
}

bool codec_finish(struct wire *wire, const struct error *failure, struct error *err)
{
	struct buf *b = wire_begin(wire, failure != NULL ? WIRE_ERROR : WIRE_DONE);

	if (failure != NULL) {
		buf_u8(b, failure->kind == ERROR_CONFLICT);
		buf_u8(b, (uint8_t)failure->fault);
		buf_text(b, failure->message);
		buf_text(b, failure->hint);
	}
	return wire_finish(wire, err);
}

/* Handles a message that is not an item, and so must end the series. */
static bool end_series(
	struct wire *wire, enum wire_message type, struct reader *r, struct error *err)
{
	const char *message = NULL, *hint = NULL;
	enum fault fault = FAULT_NONE;
	bool conflict = false;

	if (type == WIRE_DONE)
		return true;
	if (type != WIRE_ERROR || !codec_read_flag(r, &conflict) || !codec_read_fault(r, &fault) ||
		!reader_text(r, &message) || message[0] == '\0' || !reader_text(r, &hint))
		return wire_refuse(wire, err);
	(void)error_set(err, conflict ? ERROR_CONFLICT : ERROR_FAILED, hint, "%s", message);
	err->fault = fault;
	err->side = SIDE_REMOTE;
	return false;
}

bool codec_receive(struct wire *wire, enum wire_message item, bool (*take)(void *, struct reader *),
	void *context, struct error *err)
{
	enum wire_message type = item;

	for (struct reader r = {0}; wire_receive(wire, &type, &r, err);) {
		if (type != item)
			return end_series(wire, type, &r, err);
		if (!take(context, &r))
			return wire_refuse(wire, err);
	}
	return false;
}

bool codec_receive_ops(struct wire *wire, size_t count, const struct tree_sink *sink, bool *ended,
	struct error *err)
{
	struct op_order order = {0};
	enum wire_message type = WIRE_OP;
	struct op op;

	for (struct reader r = {0}; wire_receive(wire, &type, &r, err);) {
		*ended = type != WIRE_OP;
		if (*ended)
			return type == WIRE_DONE && order.in_file ? wire_refuse(wire, err)
								  : end_series(wire, type, &r, err);
		if (!op_read(&r, &op) || !op_in_order(&order, &op, count))
			return wire_refuse(wire, err);
		if (!sink->put(sink->context, &op, err))
			return false;
	}
	return false;
}

bool codec_send_op(void *context, const struct op *op, struct error *err)
{
	struct codec_op_sender *sender = context;
	struct op sent = *op;

	sent.chunks = if_it_fits(op->chunks);
	op_write(wire_begin(sender->wire, WIRE_OP), &sent);
	if (!wire_end(sender->wire, err))
		return false;
	sender->copied += op->kind == OP_COPY ? op->length : 0;
	if (sender->copied < COPIED_BYTES_TO_FLUSH)
		return true;
	sender->copied = 0;
	return wire_flush(sender->wire, err);
}

bool codec_is_time_to_check(uint64_t *unchecked, const struct op *op)
{
	*unchecked += op->length + OP_WEIGHT;
	if (*unchecked < CHECK_EVERY_BYTES)
		return false;
	*unchecked = 0;
	return true;
}
