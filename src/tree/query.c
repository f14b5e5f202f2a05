/* Listing, reading, changing and erasing, on any tree. */
#include "ccsync/tree/query.h"

#include <stdlib.h>

#include "ccsync/base/path.h"

static void add_entry(void *context, const struct listing_entry *entry)
{
	struct listing *listing = context;

	if (listing->count <= LISTING_ENTRIES_MAX)
		(void)listing_add(listing, entry);
}

bool tree_list(
	struct tree *tree, const struct tree_scan *scan, struct listing *out, struct error *err)
{
	struct tree_scan bounded = *scan;

	if (bounded.limit == 0 || bounded.limit > LISTING_ENTRIES_MAX)
		bounded.limit = LISTING_ENTRIES_MAX + 1;
	if (!tree_scan(tree, &bounded, add_entry, out, err))
		return false;
	if (out->count > LISTING_ENTRIES_MAX) {
		char *shown = tree_display(tree, scan->folder_count > 0 ? scan->folders[0] : "");

		(void)error_set(err, ERROR_FAILED, "name smaller folders, one at a time",
			"%s holds more than the limit of %d entries", shown, LISTING_ENTRIES_MAX);
		err->side = tree_side(tree);
		free(shown);
		return false;
	}
	listing_sort(out);
	return true;
}

bool tree_hash_files(
	struct tree *tree, const struct tree_hash_requests *requests, struct error *err)
{
	struct tree_description *files = xcalloc(requests->count, sizeof(*files));

	for (size_t i = 0; i < requests->count; i++) {
		const struct tree_hash_request *request = &requests->items[i];

		files[i] = (struct tree_description){.path = request->path,
			.length = request->length > 0 ? request->length : TREE_WHOLE_FILE,
			.seen_as_file =
				request->stamp != NULL && request->stamp->type == STAMP_FILE};
	}

	bool ok = tree_describe(tree, files, requests->count, err);
	for (size_t i = 0; ok && i < requests->count; i++) {
		const struct tree_hash_request *request = &requests->items[i];
		const struct tree_description *file = &files[i];

		*request->hash = file->hash;
		if (request->fault != NULL)
			*request->fault = file->fault;
		if (request->hashed != NULL)
			*request->hashed = file->fault == FAULT_NONE &&
				(request->stamp == NULL || request->stamp->size == file->size);
		else if (file->fault != FAULT_NONE)
			ok = tree_error(tree, file->fault, "read", file->path, err);
	}
	free(files);
	return ok;
}

bool tree_hash_file(struct tree *tree, const char *path, struct hash *hash, struct error *err)
{
	struct tree_hash_request request = {.path = path, .hash = hash};

	return tree_hash_files(
		tree, &(struct tree_hash_requests){.items = &request, .count = 1}, err);
}

struct read_state {
	struct tree_reading *readings, *current;
};

static bool store_op(void *context, const struct op *op, struct error *err)
{
	struct read_state *g = context;

	if (op->kind == OP_BEGIN)
		g->current = &g->readings[op->index];

	struct tree_reading *reading = g->current;
	if (op->kind == OP_COPY ||
		(op->kind == OP_LITERAL && op->length > reading->length - reading->data.len))
		return error_set(err, ERROR_FAILED, "run the command again",
			"more of %s arrived than was asked for", reading->path);
	if (op->kind == OP_LITERAL)
		buf_add(&reading->data, op->bytes, (size_t)op->length);
	if (op->kind == OP_END || op->kind == OP_FAIL) {
		reading->fault = op->kind == OP_FAIL ? op->fault : FAULT_NONE;
		reading->stamp = op->stamp;
	}
	return true;
}

bool tree_read(struct tree *tree, struct tree_reading *readings, size_t count, struct error *err)
{
	struct tree_fetch *fetches = xcalloc(count, sizeof(*fetches));
	struct read_state state = {readings, readings};

	for (size_t i = 0; i < count; i++) {
		readings[i].fault = FAULT_SKIPPED;
		fetches[i] = (struct tree_fetch){.path = readings[i].path,
			.size = readings[i].length != TREE_WHOLE_FILE ? readings[i].length : 0,
			.offset = readings[i].offset,
			.length = readings[i].length};
	}

	const bool ok =
		tree_produce(tree, fetches, count, &(struct tree_sink){store_op, &state}, err);
	free(fetches);
	return ok;
}

bool tree_change(struct tree *tree, struct changes *changes, struct error *err)
{
	const struct tree_run_id run = tree_new_run();

	changes_sort(changes);
	if (!tree_apply(tree,
		    &(struct tree_apply){
			    .changes = changes->items, .count = changes->count, .run = run.text},
		    err))
		return false;
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];

		if (change->fault != FAULT_NONE)
			return tree_error(
				tree, change->fault, change_verb(change->kind), change->path, err);
	}
	return true;
}

static bool add_contents(struct tree *tree, struct listing *tops, struct error *err)
{
	struct strlist folders = {0};

	for (size_t i = 0; i < tops->count; i++)
		if (tops->items[i].stamp.type == STAMP_FOLDER)
			strlist_add(&folders, tops->items[i].path);

	const bool ok = tree_list(tree,
		&(struct tree_scan){.folders = (const char *const *)folders.items,
			.folder_count = folders.count},
		tops, err);
	strlist_free(&folders);
	return ok;
}

bool tree_erase_found(struct tree *tree, struct listing *entries, struct error *err)
{
	struct changes changes = {0};
	bool ok = add_contents(tree, entries, err);

	for (size_t i = 0; ok && i < entries->count; i++) {
		const struct listing_entry *entry = &entries->items[i];

		if (entry->stamp.type != STAMP_ABSENT)
			*ARRAY_PUSH(&changes) = (struct change){
				.kind = entry->stamp.type == STAMP_FOLDER ? CHANGE_RMDIR
									  : CHANGE_REMOVE,
				.path = entry->path,
				.expect.type = STAMP_UNKNOWN};
	}
	ok = ok && tree_change(tree, &changes, err);
	free(changes.items);
	return ok;
}

bool tree_erase(struct tree *tree, const struct strlist *paths, struct error *err)
{
	struct listing entries = {0};
	const struct strlist follow = tree->follow;
	const bool follow_all = tree->follow_all;

	tree->follow = (struct strlist){0};
	tree->follow_all = false;
	for (size_t i = 0; i < paths->count; i++)
		(void)listing_add_path(&entries, paths->items[i]);

	const bool ok = tree_stat(tree, &entries, err) && tree_erase_found(tree, &entries, err);
	tree->follow = follow;
	tree->follow_all = follow_all;
	listing_free(&entries);
	return ok;
}
