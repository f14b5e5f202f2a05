/* Stands in for the disk behind the helper, so that no request can reach a real file. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/op.h"
#include "fuzz.h"

static const struct listing_entry found = {
	.link = "a", .stamp = {.size = 1, .type = STAMP_LINK}, .hashed = true};

static bool do_stat(struct tree *tree, struct listing *listing, struct error *err)
{
	(void)tree;
	(void)err;
	for (size_t i = 0; i < listing->count; i++) {
		REQUIRE(path_is_safe(listing->items[i].path));
		if (i == 1)
			listing_set(listing, &listing->items[i], &found);
	}
	return true;
}

static bool do_scan(struct tree *tree, const struct tree_scan *scan, tree_scan_visitor *visit,
	void *context, struct error *err)
{
	for (size_t i = 0; i < scan->folder_count; i++) {
		char *path = path_join(scan->folders[i], "name");
		struct listing_entry entry = found;

		REQUIRE(path_is_safe(scan->folders[i]));
		entry.path = path;
		visit(context, &entry);
		free(path);
	}
	return scan->limit == 0 || tree_error(tree, FAULT_IO, "read", "", err);
}

static bool do_describe(
	struct tree *tree, struct tree_description *items, size_t count, struct error *err)
{
	(void)tree;
	(void)err;
	for (size_t i = 0; i < count; i++) {
		REQUIRE(path_is_safe(items[i].path) && items[i].basis.kind < TREE_BASIS_KIND_COUNT);
		buf_add_text(&items[i].basis.data, "basis");
	}
	return true;
}

static bool do_produce(struct tree *tree, const struct tree_fetch *fetches, size_t count,
	const struct tree_sink *sink, struct error *err)
{
	bool ok = true;

	(void)tree;
	for (size_t i = 0; ok && i < count; i++) {
		const struct op literal = {
			.kind = OP_LITERAL, .bytes = (const uint8_t *)"text", .length = 4};
		const struct op copy = {.kind = OP_COPY, .length = 1};
		const struct op end = {.kind = i == 0 ? OP_END : OP_FAIL, .fault = FAULT_IO};

		REQUIRE(path_is_safe(fetches[i].path) &&
			fetches[i].basis->kind < TREE_BASIS_KIND_COUNT);
		ok = sink->put(sink->context, &(struct op){.kind = OP_BEGIN, .index = i}, err) &&
			sink->put(sink->context, &literal, err) &&
			sink->put(sink->context, &copy, err) && sink->put(sink->context, &end, err);
	}
	return ok;
}

struct intake {
	struct op_order order;
	size_t count;
};

/* The disk is full at the first copy. */
static bool take_op(void *context, const struct op *op, struct error *err)
{
	struct intake *intake = context;

	REQUIRE(op_in_order(&intake->order, op, intake->count));
	if (op->kind == OP_LITERAL)
		(void)hash_of(op->bytes, (size_t)op->length);
	return op->kind != OP_COPY || fault_error(err, FAULT_NO_SPACE, "write", "a file");
}

static bool do_apply(struct tree *tree, const struct tree_apply *apply, struct error *err)
{
	struct intake intake = {.count = apply->count};
	bool has_files = false;

	(void)tree;
	REQUIRE(strchr(apply->run, '/') == NULL);
	REQUIRE(apply->trash == NULL || path_is_safe(apply->trash));
	for (size_t i = 0; i < apply->count; i++) {
		struct change *change = &apply->changes[i];

		REQUIRE(change->kind < CHANGE_KIND_COUNT && path_is_safe(change->path));
		REQUIRE(change->from != NULL && change->mode <= 07777);
		has_files = has_files || change->kind == CHANGE_FILE;
		change->fault = FAULT_NONE;
	}
	return !has_files ||
		apply->feed(apply->context, &(struct tree_sink){take_op, &intake}, err);
}

static bool do_locate(struct tree *tree, struct tree_place *places, size_t count, struct error *err)
{
	(void)tree;
	(void)err;
	for (size_t i = 0; i < count; i++)
		places[i].resolved = path_from("/home", places[i].path);
	return true;
}

static void do_free(struct tree *tree)
{
	free(tree);
}

struct tree *fake_tree_new(void)
{
	static const struct tree_ops ops = {.stat_wait = do_stat,
		.scan = do_scan,
		.describe = do_describe,
		.produce = do_produce,
		.apply = do_apply,
		.locate = do_locate,
		.free = do_free};
	struct tree *tree = xmalloc(sizeof(*tree));

	tree_init(tree, &ops, NULL, "");
	return tree;
}
