/* Calls on a tree whose peer says anything, and what must hold all the same. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/op.h"
#include "fuzz.h"

enum { FILE_BYTES = 5, REMEMBERED_ENTRIES = 32 };

static const struct stamp old_file = {
	.size = FILE_BYTES, .mtime_ns = 1000000000, .type = STAMP_FILE, .mode = 0644};

static void check_entry(const struct listing_entry *entry)
{
	REQUIRE(path_is_safe(entry->path));
	REQUIRE(entry->stamp.type < STAMP_TYPE_COUNT && entry->fault < FAULT_COUNT);
	REQUIRE(entry->stamp.size <= INT64_MAX && entry->stamp.mode <= 07777);
	REQUIRE(entry->link == NULL || strlen(entry->link) < PATH_BYTES_MAX);
}

static bool call_stat(struct tree *tree, size_t count, struct error *err)
{
	struct listing listing = {.remembered = true};

	for (size_t i = 0; i < count; i++)
		(void)listing_add(&listing,
			&(struct listing_entry){.path = (char[]){'d', '/', (char)('A' + i), '\0'},
				.stamp = old_file,
				.hashed = i == 0});

	const bool ok = tree_stat(tree, &listing, err) &&
		tree_remember(tree, &(struct listing){0}, &listing, err);
	for (size_t i = 0; ok && i < listing.count; i++)
		check_entry(&listing.items[i]);
	REQUIRE(listing.count == count);
	listing_free(&listing);
	return ok;
}

static void check_scanned(void *context, const struct listing_entry *entry)
{
	const struct tree_scan *scan = context;
	const char *below = path_below(entry->path, scan->folders[0]);

	check_entry(entry);
	REQUIRE(below != NULL && (below[0] != '\0' || entry->fault != FAULT_NONE));
	REQUIRE(scan->depth != 1 || strchr(below, '/') == NULL);
	REQUIRE(!scan->skip_private || !path_is_private(entry->path));
}

static bool call_scan(struct tree *tree, struct tree_scan scan, struct error *err)
{
	return tree_scan(tree, &scan, check_scanned, &scan, err);
}

static bool call_describe(struct tree *tree, struct error *err)
{
	const enum tree_basis_kind kind = tree->makes_deltas ? TREE_BASIS_CHUNKS : TREE_BASIS_NONE;
	struct tree_description items[] = {
		{.path = "a", .offset = 0, .length = TREE_WHOLE_FILE, .basis = {kind}},
		{.path = "d/b", .offset = 1, .length = 3}};
	const bool ok = tree_describe(tree, items, COUNT_OF(items), err);

	for (size_t i = 0; i < COUNT_OF(items); i++) {
		REQUIRE(items[i].fault < FAULT_COUNT &&
			items[i].basis.kind < TREE_BASIS_KIND_COUNT);
		buf_free(&items[i].basis.data);
	}
	return ok;
}

static const struct tree_fetch fetches[] = {{.path = "a",
						    .size = FILE_BYTES,
						    .offset = 0,
						    .length = TREE_WHOLE_FILE,
						    .want_chunks = true},
	{.path = "d/b", .size = FILE_BYTES, .offset = 1, .length = 3}};

static bool check_op(void *order, const struct op *op, struct error *err)
{
	(void)err;
	REQUIRE(op_in_order(order, op, COUNT_OF(fetches)));
	REQUIRE(op->kind != OP_FAIL || op->fault != FAULT_NONE);
	if (op->kind == OP_LITERAL) {
		REQUIRE(op->length <= OP_LITERAL_MAX);
		(void)hash_of(op->bytes, (size_t)op->length);
	}
	return true;
}

static bool call_produce(struct tree *tree, struct error *err)
{
	struct op_order order = {0};
	const bool ok = tree_produce(
		tree, fetches, COUNT_OF(fetches), &(struct tree_sink){check_op, &order}, err);

	REQUIRE(!ok || !order.in_file);
	return ok;
}

static bool feed(void *context, const struct tree_sink *sink, struct error *err)
{
	const struct changes *changes = context;
	const uint8_t content[FILE_BYTES] = "text";
	bool ok = true;

	for (size_t i = 0; i < changes->count; i++) {
		const struct op ops[] = {{.kind = OP_BEGIN, .index = i},
			{.kind = OP_LITERAL, .bytes = content, .length = FILE_BYTES},
			{.kind = OP_END,
				.length = FILE_BYTES,
				.hash = hash_of(content, FILE_BYTES)}};

		for (size_t j = 0; changes->items[i].kind == CHANGE_FILE && j < COUNT_OF(ops); j++)
			ok = ok && sink->put(sink->context, &ops[j], err);
	}
	return ok;
}

static bool call_apply(struct tree *tree, struct error *err)
{
	struct change items[] = {
		{.kind = CHANGE_REMOVE, .path = "gone", .expect = old_file, .trash = true},
		{.kind = CHANGE_MKDIR, .path = "d", .mode = 0755},
		{.kind = CHANGE_COPY,
			.path = "copy",
			.from = "a",
			.from_expect = old_file,
			.size = FILE_BYTES},
		{.kind = CHANGE_MOVE, .path = "moved", .from = "b", .from_expect = old_file},
		{.kind = CHANGE_LINK, .path = "link", .from = "a"},
		{.kind = CHANGE_FILE,
			.path = "a",
			.expect = old_file,
			.size = FILE_BYTES,
			.trash = true},
		{.kind = CHANGE_FILE, .path = "d/new", .size = FILE_BYTES, .mode = 0600},
		{.kind = CHANGE_RMDIR, .path = "empty", .expect.type = STAMP_FOLDER},
		{.kind = CHANGE_ATTRS,
			.path = "c",
			.expect = old_file,
			.mode_rule = CHANGE_MODE_EXACT,
			.mode = 0700},
	};
	struct changes changes = {.items = items, .count = COUNT_OF(items)};
	const bool ok = tree_apply(tree,
		&(struct tree_apply){.changes = items,
			.count = changes.count,
			.run = "0123abcd",
			.trash = TREE_TRASH "/batch",
			.lease = "lease",
			.durable = TREE_DURABLE_REPLACEMENTS,
			.feed = feed,
			.context = &changes},
		err);

	for (size_t i = 0; i < changes.count; i++)
		REQUIRE(items[i].fault < FAULT_COUNT);
	return ok;
}

static bool call_locate(struct tree *tree, struct error *err)
{
	struct tree_place places[] = {{.path = ""}, {.path = "/scratch"}};
	const bool ok = tree_locate(tree, places, COUNT_OF(places), err);

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		REQUIRE(!ok || places[i].fault != FAULT_NONE || places[i].resolved[0] == '/');
		free(places[i].resolved);
	}
	return ok;
}

static bool call(struct tree *tree, unsigned number, struct error *err)
{
	switch (number) {
	case 0:
		return call_stat(tree, 2, err);
	case 1:
		return call_stat(tree, REMEMBERED_ENTRIES, err);
	case 2:
		return call_scan(tree,
			(struct tree_scan){
				.folders = &(const char *){"d"}, .folder_count = 1, .depth = 1},
			err);
	case 3:
		return call_scan(tree,
			(struct tree_scan){.folders = &(const char *){""},
				.folder_count = 1,
				.skip_private = true},
			err);
	case 4:
		return call_describe(tree, err);
	case 5:
		return call_produce(tree, err);
	case 6:
		return call_apply(tree, err);
	default:
		return call_locate(tree, err);
	}
}

void tree_call(struct tree *tree, unsigned number)
{
	struct error err;

	err.message[0] = '\0';
	tree->follow_all = number / TREE_CALL_COUNT % 2 != 0;
	REQUIRE(call(tree, number % TREE_CALL_COUNT, &err) || err.message[0] != '\0');
}
