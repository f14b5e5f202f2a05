/* Bringing versions back from either trash into the local project. */
#include "ccsync/sync/restore.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/sync/tidy.h"
#include "ccsync/transfer/journal.h"
#include "ccsync/transfer/two_way.h"
#include "ccsync/tree/local.h"

struct restoration {
	struct {
		const struct trash_item **items; /* in path order */
		size_t count, capacity;
	} chosen;
	struct listing present; /* what stands at those paths, and at their parents */
	struct tree *local;
	struct changes changes[SIDE_COUNT]; /* by the side that has their content */
};

/* Where a path was once a file and once a folder, the newer of the two wins. */
static bool is_superseded(const struct trash *trash, size_t index)
{
	const struct trash_item *version = &trash->items[index];

	for (size_t i = index + 1;
		i < trash->count && path_below(trash->items[i].path, version->path) != NULL; i++)
		if (trash->items[i].run_us > version->run_us)
			return true;
	return false;
}

static void choose(struct restoration *r, const struct trash *trash)
{
	const struct trash_item *last = NULL;

	for (size_t i = 0; i < trash->count; i++) {
		const struct trash_item *version = &trash->items[i];
		const bool newest = i == 0 || strcmp(version[-1].path, version->path) != 0;

		if (newest && (last == NULL || path_below(version->path, last->path) == NULL) &&
			!is_superseded(trash, i))
			*ARRAY_PUSH(&r->chosen) = last = version;
	}
}

static bool check_found(
	const struct restoration *r, const struct restore_request *request, struct error *err)
{
	const struct strlist *paths = request->paths;

	for (size_t p = 0; p < paths->count; p++) {
		bool found = false;

		for (size_t i = 0; !found && i < r->chosen.count; i++)
			found = path_below(r->chosen.items[i]->path, paths->items[p]) != NULL;
		if (!found)
			return error_set(err, ERROR_FAILED,
				"`ccsync restore` lists what the trashes hold",
				"neither trash holds %s%s%s",
				paths->items[p][0] != '\0' ? paths->items[p] : "anything",
				request->id != NULL ? " with the id " : "",
				request->id != NULL ? request->id : "");
	}
	return true;
}

static bool is_parent(const struct listing *present, size_t index)
{
	return index + 1 < present->count &&
		path_below(present->items[index + 1].path, present->items[index].path) != NULL;
}

static bool stat_targets(struct restoration *r, const struct tree *project, struct error *err)
{
	for (size_t i = 0; i < r->chosen.count; i++) {
		char *path = xstrdup(r->chosen.items[i]->path);

		for (; path[0] != '\0'; (void)path_to_parent(path))
			(void)listing_add_path(&r->present, path);
		free(path);
	}
	listing_sort(&r->present);
	/* A version of a link's own path replaces the link, never what it leads to. */
	for (size_t i = 0; i < r->present.count; i++)
		if (is_parent(&r->present, i) && tree_follows(project, r->present.items[i].path))
			strlist_add(&r->local->follow, r->present.items[i].path);
	if (!tree_stat(r->local, &r->present, err))
		return false;
	for (size_t i = 1; i < r->present.count; i++) {
		char *parent = path_parent(r->present.items[i].path);
		const struct listing_entry *above = listing_find(&r->present, parent);

		if (above != NULL && above->stamp.type != STAMP_FOLDER)
			r->present.items[i].stamp = (struct stamp){0};
		free(parent);
	}
	return true;
}

/* The local side goes first, so it makes the parents and clears the way for both. */
static void plan(struct restoration *r)
{
	const struct two_way_rules rules = {
		.trash = true, .mode_rule = CHANGE_MODE_MASKED, .file_mode_mask = 07777};
	const struct listing_entry folder = {.stamp = {.type = STAMP_FOLDER, .mode = 0777}};
	struct changes *local = &r->changes[SIDE_LOCAL];

	for (size_t i = 0, next = 0; i < r->present.count; i++) {
		const struct trash_item *version =
			is_parent(&r->present, i) ? NULL : r->chosen.items[next++];

		two_way_plan(version != NULL ? &version->entry : &folder, &r->present.items[i],
			false, &rules, local);
		if (version != NULL && version->side == SIDE_REMOTE)
			*ARRAY_PUSH(&r->changes[SIDE_REMOTE]) = local->items[--local->count];
	}
}

/* Making room here could erase the very versions that come from here. */
static bool apply(const struct sync_pair *pair, struct transfer *transfer, struct error *err)
{
	const struct changes *changes = transfer->changes;
	const bool from_here = tree_side(transfer->source) == SIDE_LOCAL;
	bool ok = from_here ? transfer_run(transfer, err) : tidy_transfer(pair, transfer, err);

	for (size_t i = 0; ok && i < changes->count; i++)
		if (changes->items[i].fault != FAULT_NONE &&
			changes->items[i].fault != FAULT_SKIPPED)
			ok = transfer_error(transfer, &changes->items[i], err);
	return ok;
}

static size_t count_others(const struct trash *trash, const struct trash_item *newest)
{
	size_t count = 0;

	while (newest + count + 1 < trash->items + trash->count &&
		strcmp(newest[count + 1].path, newest->path) == 0)
		count++;
	return count;
}

static bool restore_paths(const struct sync_pair *pair, struct tree *const trees[SIDE_COUNT],
	const struct trash *trash, const struct restore_request *request, struct error *err)
{
	const char *root = trees[SIDE_LOCAL]->root;
	struct restoration r = {.local = local_tree_new(root)};
	char *batch = trash_new_batch();
	char *lock_file = path_join(root, TREE_STATE "/restore.lock");
	char *journal_file = path_join(root, TREE_STATE "/restore.journal");
	struct transfer transfer = {
		.target = r.local, .trash = batch, .meter = request->meter, .durable = true};
	int lock = -1;

	choose(&r, trash);

	bool ok = check_found(&r, request, err) && file_lock(lock_file, &lock, err) &&
		journal_open(&transfer.journal, journal_file, err) &&
		stat_targets(&r, trees[SIDE_LOCAL], err);
	if (ok)
		plan(&r);
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++) {
		transfer.source = trees[side];
		transfer.changes = &r.changes[side];
		ok = ok && (r.changes[side].count == 0 || apply(pair, &transfer, err));
		for (size_t i = 0; ok && i < r.chosen.count; i++)
			if (r.chosen.items[i]->side == side)
				request->visit(request->context, r.chosen.items[i],
					count_others(trash, r.chosen.items[i]));
		free(r.changes[side].items);
	}
	ok = ok && journal_settle(transfer.journal, err);
	journal_free(transfer.journal);
	fd_close(&lock);
	free(journal_file);
	free(lock_file);
	free(batch);
	free(r.chosen.items);
	listing_free(&r.present);
	tree_free(r.local);
	return ok;
}

/* Leaves only the versions that were asked for. */
static void filter(struct trash *trash, const struct restore_request *request)
{
	size_t kept = 0;

	for (size_t i = 0; i < trash->count; i++) {
		const struct trash_item *item = &trash->items[i];

		if ((request->paths->count == 0 || path_below_any(item->path, request->paths)) &&
			(request->id == NULL || strcmp(trash_item_id(item).text, request->id) == 0))
			trash->items[kept++] = *item;
	}
	trash->count = kept;
}

bool restore_run(
	const struct sync_pair *pair, const struct restore_request *request, struct error *err)
{
	struct tree *const trees[SIDE_COUNT] = {
		[SIDE_LOCAL] = local_tree_new(pair->root), [SIDE_REMOTE] = pair->remote};
	struct trash trash = {0};
	bool ok = trash_list(trees, &trash, err);

	filter(&trash, request);
	for (size_t i = 0; ok && request->list && i < trash.count; i++)
		request->visit(request->context, &trash.items[i], 0);
	if (ok && !request->list)
		ok = sync_follow_as_before(pair, trees[SIDE_LOCAL], err) &&
			restore_paths(pair, trees, &trash, request, err);
	trash_free(&trash);
	tree_free(trees[SIDE_LOCAL]);
	return ok;
}
