/* Hashes files on both sides at once, to find those that need not be sent. */
#include "files/copy/compare.h"

#include <stdlib.h>

#include "ccsync/os/pool.h"

struct hashing {
	struct tree *tree;
	struct tree_description *files;
	size_t count;
	bool ok;
	struct error err;
};

static void hash_side(void *context)
{
	struct hashing *side = context;

	side->ok = tree_describe(side->tree, side->files, side->count, &side->err);
}

struct reading_side {
	struct hashing *side;
	struct meter meter;
	size_t index;
	uint64_t done, total;
};

static bool take_op(void *context, const struct op *op, struct error *err)
{
	struct reading_side *reading = context;

	if (op->kind == OP_BEGIN)
		reading->index = op->index;

	struct tree_description *file = &reading->side->files[reading->index];
	if (op->kind == OP_LITERAL)
		reading->done += op->length;
	else if (op->kind == OP_END)
		file->hash = op->hash;
	else if (op->kind == OP_FAIL)
		file->fault = op->fault;
	return meter_update(&reading->meter, reading->done, reading->total, file->path) ||
		error_set(err, ERROR_FAILED, NULL, "the copy was cancelled");
}

/* Hashing is a download here, so it is shown, limited and cancelled like any other. */
static void read_side(struct hashing *side, struct meter meter)
{
	struct tree_fetch *fetches = xcalloc(side->count, sizeof(*fetches));
	struct reading_side reading = {.side = side, .meter = meter};

	for (size_t i = 0; i < side->count; i++) {
		const struct tree_description *file = &side->files[i];

		fetches[i] = (struct tree_fetch){
			.path = file->path, .size = file->size, .length = TREE_WHOLE_FILE};
		reading.total += file->size;
	}
	side->ok = tree_produce(side->tree, fetches, side->count,
		&(struct tree_sink){take_op, &reading}, &side->err);
	free(fetches);
}

static bool hash_both(struct hashing sides[2], struct meter meter, struct error *err)
{
	const size_t mine = sides[0].tree->hashes_in_place ? 1 : 0;
	struct pool *pool = pool_new();

	pool_submit(pool, hash_side, &sides[1 - mine], 0, 0);
	if (sides[mine].tree->hashes_in_place)
		hash_side(&sides[mine]);
	else
		read_side(&sides[mine], meter);
	pool_free(pool);
	if (sides[0].ok && sides[1].ok)
		return true;
	*err = sides[sides[0].ok ? 1 : 0].err;
	return false;
}

static void add_file(struct hashing *side, const char *path, uint64_t size)
{
	side->files[side->count++] =
		(struct tree_description){.path = path, .length = TREE_WHOLE_FILE, .size = size};
}

bool copy_compare(struct tree *source, struct tree *target, struct copy_items *items,
	const struct copy_policy *policy, struct meter meter, struct error *err)
{
	const size_t most = items->count;
	struct copy_item **chosen = xcalloc(most, sizeof(struct copy_item *));
	struct hashing sides[2] = {
		{.tree = source, .files = xcalloc(most, sizeof(struct tree_description))},
		{.tree = target, .files = xcalloc(most, sizeof(struct tree_description))},
	};

	for (size_t i = 0; i < most; i++) {
		struct copy_item *item = &items->items[i];

		if (!copy_worth_comparing(item, policy))
			continue;
		chosen[sides[0].count] = item;
		add_file(&sides[0], item->from, item->source.size);
		add_file(&sides[1], item->to, item->target.size);
	}

	const bool ok = sides[0].count == 0 || hash_both(sides, meter, err);
	for (size_t i = 0; ok && i < sides[0].count; i++) {
		const struct tree_description *from = &sides[0].files[i], *to = &sides[1].files[i];

		if (from->fault == FAULT_NONE && to->fault == FAULT_NONE) {
			chosen[i]->target_hash = to->hash;
			chosen[i]->same = hash_equal(from->hash, to->hash);
		}
	}
	free(sides[0].files);
	free(sides[1].files);
	free(chosen);
	return ok;
}
