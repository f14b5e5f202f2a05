/* The operations in which a file's content travels from one tree to another. */
#pragma once

#include "ccsync/tree/listing.h"

enum op_kind {
	OP_BEGIN,   /* index */
	OP_LITERAL, /* bytes, length: at most OP_LITERAL_MAX */
	OP_COPY,    /* offset, length: from the basis */
	OP_END,     /* hash, length, stamp, chunks */
	OP_FAIL,    /* fault: drop what came since OP_BEGIN */
	OP_KIND_COUNT,
};

enum { OP_LITERAL_MAX = 1 << 20 };

/*
 * Files come one after another, each as OP_BEGIN, its content, and OP_END or OP_FAIL. OP_END has
 * the hash and length of the whole file, and the source's stamp from before it was read. If the
 * fetch asked for chunks, `chunks` may hold the file's TREE_BASIS_CHUNKS description. All is only
 * lent.
 */
struct op {
	enum op_kind kind;
	size_t index;
	const uint8_t *bytes;
	uint64_t offset, length;
	struct hash hash;
	struct stamp stamp;
	struct reader chunks;
	enum fault fault;
};

/* As bytes: on the helper's wire, and wherever a file waits for a worker. */
void op_write(struct buf *b, const struct op *op);
/* The operation borrows from the input. */
bool op_read(struct reader *r, struct op *op);

/* Where a series of operations stands. */
struct op_order {
	size_t next; /* the lowest index that may begin */
	bool in_file;
};

/* Steps over `op`. False if it is out of place, or its index is not below `count`. */
bool op_in_order(struct op_order *order, const struct op *op, size_t count);

/* True for a run of zeros that is long enough to be left unwritten in a new file. */
bool op_is_hole(const uint8_t *bytes, size_t n);
