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

/* The files of one side that are compared, and which of them must be read for that. */
struct compared {
	struct hash *hashes; /* one for each item; zero if it is not known */
	size_t *read;        /* for each file of the hashing, its item */
};

static void add_file(struct hashing *side, struct compared *compared,
	const struct known_hashes *known, size_t item, const char *path, const struct stamp *stamp)
{
	if (known != NULL &&
		known_hashes_find(known, side->tree, path, stamp, &compared->hashes[item]))
		return;
	compared->read[side->count] = item;
	side->files[side->count++] = (struct tree_description){
		.path = path, .length = TREE_WHOLE_FILE, .size = stamp->size};
}

static bool is_known(struct hash hash)
{
	return !hash_equal(hash, (struct hash){0});
}

bool copy_compare(struct tree *source, struct tree *target, struct copy_items *items,
	const struct copy_policy *policy, struct known_hashes *known, struct meter meter,
	struct error *err)
{
	const size_t most = items->count;
	const struct known_hashes *trusted = policy->read_all ? NULL : known;
	struct hashing sides[2] = {{.tree = source}, {.tree = target}};
	struct compared compared[2];

	for (size_t s = 0; s < 2; s++) {
		sides[s].files = xcalloc(most, sizeof(struct tree_description));
		compared[s] = (struct compared){
			xcalloc(most, sizeof(struct hash)), xcalloc(most, sizeof(size_t))};
	}
	for (size_t i = 0; i < most; i++) {
		const struct copy_item *item = &items->items[i];

		if (!copy_worth_comparing(item, policy))
			continue;
		add_file(&sides[0], &compared[0], trusted, i, item->from, &item->source);
		add_file(&sides[1], &compared[1], trusted, i, item->to, &item->target);
	}

	const bool ok = sides[0].count + sides[1].count == 0 || hash_both(sides, meter, err);
	for (size_t s = 0; ok && s < 2; s++)
		for (size_t i = 0; i < sides[s].count; i++)
			if (sides[s].files[i].fault == FAULT_NONE)
				compared[s].hashes[compared[s].read[i]] = sides[s].files[i].hash;
	for (size_t i = 0; ok && i < most; i++) {
		struct copy_item *item = &items->items[i];
		const struct hash from = compared[0].hashes[i], to = compared[1].hashes[i];

		if (!is_known(from) || !is_known(to))
			continue;
		item->target_hash = to;
		item->same = hash_equal(from, to);
		if (item->same) {
			known_hashes_add(known, source, item->from, &item->source, from);
			known_hashes_add(known, target, item->to, &item->target, to);
		}
	}
	for (size_t s = 0; s < 2; s++) {
		free(sides[s].files);
		free(compared[s].hashes);
		free(compared[s].read);
	}
	return ok;
}
