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
/* Leaves a large file for a later run to resume, unless the disk is full. Frees `file`. */
void local_incoming_abandon(struct local_incoming *file, bool disk_is_full);
