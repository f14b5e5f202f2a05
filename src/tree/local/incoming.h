/* A file that is being written to the local tree. One thread at a time may use it. */
#pragma once

#include "tree/local/install.h"

struct local_incoming;

struct local_incoming *local_incoming_open(
	const struct local_install_context *context, struct change *change);
/* Takes OP_LITERAL and OP_COPY. A fault is kept for local_incoming_finish. */
enum fault local_incoming_write(struct local_incoming *file, const struct op *op);
/* Takes OP_END or OP_FAIL: verifies and installs the file, or removes it. Frees `file`. */
enum fault local_incoming_finish(struct local_incoming *file, const struct op *op);
/*
 * Fills it from the change's absolute `from`, installs it, and frees `file`. FAULT_MISMATCH if that
 * cannot be read, is another file than was seen, or is rewritten meanwhile.
 */
enum fault local_incoming_copy(struct local_incoming *file);
/* Leaves a large file for a later run to resume, unless the disk is full. Frees `file`. */
void local_incoming_abandon(struct local_incoming *file, bool disk_is_full);
