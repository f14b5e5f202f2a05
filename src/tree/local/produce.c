/* Producing many files in order. Workers read the small ones ahead, a batch at a time. */
#include <stdlib.h>

#include "ccsync/tree/local/local.h"
#include "ccsync/tree/op.h"

enum {
	AHEAD_FILE_BYTES = 2 << 20,
	BATCH_BYTES = 4 << 20,
	BATCH_FILES_FIRST = 16,
	BATCH_FILES_MAX = 512,
	GROWTH_ALLOWED = 64 * 1024,
};

struct ahead {
	const struct local *local;
	const struct fetch *fetch;
	size_t index;
	struct buf ops;
	bool ready; /* otherwise it is large, and is read when its turn comes */
};

struct batch {
	struct ahead files[BATCH_FILES_MAX];
	size_t count;
};

static uint64_t expected_bytes(const struct fetch *fetch)
{
	return fetch->size > 0 ? MIN_OF(fetch->size, fetch->length) : 0;
}

static bool keep_op(void *context, const struct op *op, struct error *err)
{
	struct ahead *file = context;

	(void)err;
	op_write(&file->ops, op);
	return file->ops.len <= expected_bytes(file->fetch) + GROWTH_ALLOWED;
}

static void read_ahead(void *argument)
{
	struct ahead *file = argument;

	file->ready = local_produce_one(
		file->local, file->fetch, file->index, &(struct sink){keep_op, file}, NULL);
}

static void start_batch(const struct local *local, const struct fetch *fetches, size_t from,
	size_t to, struct batch *batch)
{
	uint64_t bytes = 0;

	for (batch->count = 0; from < to && bytes < BATCH_BYTES; from++) {
		struct ahead *file = &batch->files[batch->count++];

		*file = (struct ahead){local, &fetches[from], from};
		bytes += expected_bytes(file->fetch);
		if (expected_bytes(file->fetch) <= AHEAD_FILE_BYTES)
			pool_submit(local->pool, read_ahead, file, from, 0);
	}
}

static bool emit_file(const struct ahead *file, const struct sink *sink, struct error *err)
{
	struct reader ops = reader_of(&file->ops);

	if (!file->ready)
		return local_produce_one(file->local, file->fetch, file->index, sink, err);
	for (struct op op; op_read(&ops, &op);)
		if (!sink->put(sink->context, &op, err))
			return false;
	return true;
}

bool local_produce(const struct local *local, const struct fetch *fetches, size_t count,
	const struct sink *sink, struct error *err)
{
	struct batch *batches = xcalloc(2, sizeof(*batches));
	size_t started = 0, files = BATCH_FILES_FIRST;
	bool ok = true;

	for (size_t turn = 0; turn == 0 || batches[turn % 2].count > 0; turn++) {
		struct batch *ready = &batches[turn % 2], *next = &batches[(turn + 1) % 2];

		pool_wait(local->pool);
		start_batch(local, fetches, started, ok ? MIN_OF(started + files, count) : 0, next);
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
