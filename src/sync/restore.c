/* Bringing versions back from either trash into the local project. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/sync/trash.h"
#include "ccsync/transfer/journal.h"
#include "ccsync/tree/local.h"

struct restoration {
	struct {
		const struct trashed **items; /* in path order */
		size_t count, capacity;
	} chosen;
	struct listing present; /* what stands at those paths, and at their parents */
	struct tree *local;
	struct journal *journal;
	char *batch;
};

/* Where a path was once a file and once a folder, the newer of the two wins. */
static bool is_superseded(const struct trash *trash, size_t index)
{
	const struct trashed *version = &trash->items[index];

	for (size_t i = index + 1;
		i < trash->count && path_below(trash->items[i].path, version->path) != NULL; i++)
		if (strcmp(trash->items[i].entry.path, version->entry.path) > 0)
			return true;
	return false;
}

static void choose(struct restoration *r, const struct trash *trash, const struct strlist *paths)
{
	const struct trashed *last = NULL;

	for (size_t i = 0; i < trash->count; i++) {
		const struct trashed *version = &trash->items[i];
		const bool newest = i == 0 || strcmp(version[-1].path, version->path) != 0;

		if (newest && path_below_any(version->path, paths) &&
			(last == NULL || path_below(version->path, last->path) == NULL) &&
			!is_superseded(trash, i))
			*ARRAY_PUSH(&r->chosen) = last = version;
	}
}

static bool check_found(const struct restoration *r, const struct strlist *paths, struct error *err)
{
	for (size_t p = 0; p < paths->count; p++) {
		bool found = false;

		for (size_t i = 0; !found && i < r->chosen.count; i++)
			found = path_below(r->chosen.items[i]->path, paths->items[p]) != NULL;
		if (!found)
			return error_set(err, ERROR_FAILED,
				"`ccsync restore` lists what the trashes hold",
				"neither trash holds %s",
				paths->items[p][0] != '\0' ? paths->items[p] : "anything");
	}
	return true;
}

static bool is_parent(const struct listing *present, size_t index)
{
	return index + 1 < present->count &&
		path_below(present->items[index + 1].path, present->items[index].path) != NULL;
}

static bool look(struct restoration *r, const struct tree *project, struct error *err)
{
	for (size_t i = 0; i < r->chosen.count; i++) {
		char *path = xstrdup(r->chosen.items[i]->path);

		for (; path[0] != '\0'; path[path_parent_len(path)] = '\0')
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
		const struct entry *above = listing_find(&r->present, parent);

		if (above != NULL && above->stamp.type != ENTRY_FOLDER)
			r->present.items[i].stamp = (struct stamp){0};
		free(parent);
	}
	return true;
}

/* Makes the parents, and moves aside what a rename cannot replace. */
static void add_groundwork(struct restoration *r, struct changes *changes)
{
	for (size_t i = 0; i < r->present.count; i++) {
		struct entry *entry = &r->present.items[i];
		const bool parent = is_parent(&r->present, i),
			   folder = entry->stamp.type == ENTRY_FOLDER;

		if (entry->stamp.type != ENTRY_ABSENT && parent != folder) {
			*ARRAY_PUSH(changes) = (struct change){
				CHANGE_REMOVE, entry->path, .expect = entry->stamp, .trash = true};
			entry->stamp = (struct stamp){0};
		}
		if (parent && !folder)
			*ARRAY_PUSH(changes) =
				(struct change){CHANGE_MKDIR, entry->path, .mode = 0777};
	}
}

static void add_versions(const struct restoration *r, enum side side, struct changes *changes)
{
	for (size_t i = 0; i < r->chosen.count; i++) {
		const struct trashed *version = r->chosen.items[i];
		const struct entry *entry = &version->entry;
		const bool link = entry->stamp.type == ENTRY_LINK;

		if (version->side == side)
			*ARRAY_PUSH(changes) = (struct change){link ? CHANGE_LINK : CHANGE_FILE,
				version->path, link ? entry->link : entry->path,
				listing_find(&r->present, version->path)->stamp, entry->stamp,
				.size = entry->stamp.size, .mode = entry->stamp.mode,
				.mode_rule = MODE_MASKED, .trash = true};
	}
}

static bool bring(struct restoration *r, struct tree *source, enum side side, struct meter meter,
	struct error *err)
{
	struct changes changes = {0};
	struct transfer transfer = {source, r->local, &changes, r->journal, .trash = r->batch,
		.meter = meter, .durable = true};

	if (side == SIDE_LOCAL)
		add_groundwork(r, &changes);
	add_versions(r, side, &changes);

	bool ok = changes.count == 0 || transfer_run(&transfer, err);
	for (size_t i = 0; ok && i < changes.count; i++)
		if (changes.items[i].fault != FAULT_NONE && changes.items[i].fault != FAULT_SKIPPED)
			ok = transfer_error(&transfer, &changes.items[i], err);
	free(changes.items);
	return ok;
}

bool trash_restore(struct tree *const trees[SIDE_COUNT], const struct trash *trash,
	const struct strlist *paths, struct meter meter,
	void (*restored)(void *context, const struct trashed *), void *context, struct error *err)
{
	const char *root = trees[SIDE_LOCAL]->root;
	struct restoration r = {.local = local_tree_new(root), .batch = trash_new_batch()};
	char *lock_file = path_join(root, TREE_STATE "/restore.lock");
	char *journal_file = path_join(root, TREE_STATE "/restore.journal");
	int lock = -1;

	choose(&r, trash, paths);

	bool ok = check_found(&r, paths, err) && file_lock(lock_file, &lock, err) &&
		journal_open(&r.journal, journal_file, err) && look(&r, trees[SIDE_LOCAL], err);
	for (enum side side = SIDE_LOCAL; ok && side < SIDE_COUNT; side++) {
		ok = bring(&r, trees[side], side, meter, err);
		for (size_t i = 0; ok && i < r.chosen.count; i++)
			if (r.chosen.items[i]->side == side)
				restored(context, r.chosen.items[i]);
	}
	ok = ok && journal_settle(r.journal, err);
	journal_free(r.journal);
	fd_close(&lock);
	free(journal_file);
	free(lock_file);
	free(r.batch);
	free(r.chosen.items);
	listing_free(&r.present);
	tree_free(r.local);
	return ok;
}
