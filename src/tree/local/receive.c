/*
 * The sink of the local tree. A small file is gathered whole and handed to a worker. A large one is
 * written as it comes, and only its last step goes to a worker.
 */
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/local/applier.h"
#include "ccsync/tree/op.h"

/* What a waiting file is taken to cost, so that the queue bounds their number as well. */
enum { SMALL_FILE_BYTES = 1 << 20, SMALL_FILE_COST = 1024, OPEN_FILE_COST = 1 << 20 };

struct delivery {
	struct applier *applier;
	struct change *change;
	struct incoming *file; /* NULL until some of it is written */
	struct buf ops;        /* those not yet written */
};

struct receiver {
	struct applier *applier;
	struct op_order order;
	struct delivery *current;
	bool refused; /* it stopped the feed because the disk is full */
};

/* Writes the gathered content, and returns the operation that ends it, if that has come. */
static struct op write_gathered(struct delivery *d)
{
	struct reader ops = reader_of(&d->ops);
	struct op op = {0};

	if (d->file == NULL)
		d->file = incoming_open(d->applier, d->change);
	while (op_read(&ops, &op) && (op.kind == OP_LITERAL || op.kind == OP_COPY))
		(void)incoming_write(d->file, &op);
	d->ops.len = 0;
	return op;
}

static void delivery_free(struct delivery *d)
{
	if (d == NULL)
		return;
	if (d->file != NULL)
		incoming_abandon(d->file);
	buf_free(&d->ops);
	free(d);
}

static void deliver(void *argument)
{
	struct delivery *d = argument;

	if (!d->applier->stopped || d->file != NULL) {
		const struct op end = write_gathered(d);

		applier_conclude(d->applier, d->change, incoming_finish(d->file, &end));
		d->file = NULL;
	}
	delivery_free(d);
}

static void hand_over(struct receiver *r, const struct op *end)
{
	struct delivery *d = r->current;
	const char *path = d->change->path;
	struct op bare = *end;

	bare.chunks = (struct reader){0};
	op_write(&d->ops, &bare);
	r->current = NULL;
	pool_submit(r->applier->local->pool, deliver, d,
		(size_t)hash_of(path, path_parent_len(path)).low,
		d->ops.capacity + (d->file != NULL ? OPEN_FILE_COST : SMALL_FILE_COST));
}

static void take_content(struct receiver *r, const struct op *op)
{
	struct delivery *d = r->current;

	if (d->file == NULL && d->change->resume == 0 && d->change->size <= SMALL_FILE_BYTES &&
		d->ops.len + op->length <= SMALL_FILE_BYTES) {
		/* With room for the last operation, so that the buffer does not double for it. */
		(void)buf_reserve(&d->ops, (op->kind == OP_LITERAL ? (size_t)op->length : 0) + 128);
		op_write(&d->ops, op);
		return;
	}
	if (d->file == NULL)
		(void)write_gathered(d);

	const enum fault fault = incoming_write(d->file, op);
	if (fault_is_full(fault))
		applier_conclude(r->applier, d->change, fault);
	lease_renew(r->applier);
}

static bool put(void *context, const struct op *op, struct error *err)
{
	struct receiver *r = context;
	const struct apply *apply = r->applier->apply;

	if (!op_in_order(&r->order, op, apply->count) ||
		(op->kind == OP_BEGIN && apply->changes[op->index].kind != CHANGE_FILE))
		return error_set(
			err, ERROR_FAILED, "run the command again", "content arrived out of order");
	if (r->applier->stopped) {
		r->refused = true;
		return error_set(err, ERROR_FAILED, NULL, "the disk is full");
	}
	if (op->kind == OP_BEGIN) {
		r->current = xcalloc(1, sizeof(*r->current));
		*r->current = (struct delivery){r->applier, &apply->changes[op->index]};
	} else if (op->kind == OP_END || op->kind == OP_FAIL) {
		hand_over(r, op);
	} else {
		take_content(r, op);
	}
	return true;
}

bool receive_files(struct applier *applier, struct error *err)
{
	const struct apply *apply = applier->apply;
	struct receiver receiver = {applier};
	const bool ok = apply->feed == NULL ||
		apply->feed(apply->context, &(struct sink){put, &receiver}, err) ||
		receiver.refused;

	if (!ok)
		applier->stopped = true;
	delivery_free(receiver.current);
	pool_wait(applier->local->pool);
	return ok;
}
