/* Operations as bytes: on the helper's wire, and wherever a file waits for a worker. */
#pragma once

#include "ccsync/tree/tree.h"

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
