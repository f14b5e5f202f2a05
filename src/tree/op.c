/* Encoding and checking operations. */
#include "ccsync/tree/op.h"

#include <string.h>

enum { HOLE_BYTES_MIN = 32 * 1024 };

void op_write(struct buf *b, const struct op *op)
{
	buf_u8(b, (uint8_t)op->kind);
	switch (op->kind) {
	case OP_BEGIN:
		buf_u32(b, (uint32_t)op->index);
		break;
	case OP_LITERAL:
		buf_bytes(b, op->bytes, (size_t)op->length);
		break;
	case OP_COPY:
		buf_u64(b, op->offset);
		buf_u64(b, op->length);
		break;
	case OP_END:
		hash_write(b, op->hash);
		buf_u64(b, op->length);
		stamp_write(b, &op->stamp);
		buf_bytes(b, op->chunks.next, op->chunks.left);
		break;
	default:
		buf_u8(b, (uint8_t)op->fault);
	}
}

bool op_read(struct reader *r, struct op *op)
{
	uint8_t kind = 0, fault = 0;
	uint32_t number = 0;

	if (!reader_below(r, OP_KIND_COUNT, &kind))
		return false;
	*op = (struct op){.kind = (enum op_kind)kind};
	switch (op->kind) {
	case OP_BEGIN:
		if (!reader_u32(r, &number))
			return false;
		op->index = number;
		return true;
	case OP_LITERAL:
		if (!reader_u32(r, &number) || number > OP_LITERAL_MAX)
			return false;
		op->length = number;
		return reader_take(r, number, &op->bytes);
	case OP_COPY:
		return reader_u64(r, &op->offset) && reader_u64(r, &op->length) &&
			op->offset <= INT64_MAX && op->length <= INT64_MAX - op->offset;
	case OP_END:
		return hash_read(r, &op->hash) && reader_u64(r, &op->length) &&
			stamp_read(r, &op->stamp) && reader_bytes(r, &op->chunks);
	default:
		if (!reader_below(r, FAULT_COUNT, &fault) || fault == FAULT_NONE)
			return false;
		op->fault = (enum fault)fault;
		return true;
	}
}

bool op_in_order(struct op_order *order, const struct op *op, size_t count)
{
	if (order->in_file == (op->kind == OP_BEGIN))
		return false;
	if (op->kind == OP_BEGIN) {
		if (op->index < order->next || op->index >= count)
			return false;
		order->next = op->index + 1;
	}
	order->in_file = op->kind != OP_END && op->kind != OP_FAIL;
	return true;
}

bool op_is_hole(const uint8_t *bytes, size_t n)
{
	return n >= HOLE_BYTES_MIN && bytes[0] == 0 && memcmp(bytes, bytes + 1, n - 1) == 0;
}
