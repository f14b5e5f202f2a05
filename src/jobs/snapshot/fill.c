/* Each round is one transfer. A file that could not be had in one way tries the next in the next.
 */
#include "ccsync/jobs/snapshot/fill.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/storage/disk_space.h"
#include "ccsync/transfer/space_needed.h"
#include "ccsync/transfer/transfer.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/query.h"

/* If more files of earlier snapshots have changed, it was chmod -R or the like, and no edit. */
enum { EDITS_MAX = 100 };

enum way {
	WAY_LINK_ALL, /* with the rest of its folder, which is as in the last snapshot */
	WAY_LINK,     /* a second name for an earlier snapshot's file */
	WAY_COPY,     /* on the cluster */
	WAY_SEND,     /* from the project */
	WAY_STORED,   /* from what the laptop has kept */
	WAY_RELAY,    /* a copy by way of the laptop, for a server that makes none */
	WAY_NONE,
	WAY_DONE,
};

struct task {
	struct fill_path *wanted;
	enum way way;
	const char *target;                /* in the tree */
	const struct catalog_row *earlier; /* with this content; or NULL */
	const char *earlier_folder;
	struct hash content; /* for a copy */
	size_t folder;       /* for WAY_LINK_ALL, among the work's `folders` */
	bool stale;          /* the earlier file has changed */
};

struct work {
	struct fill *fill;
	struct tree *remote, *local; /* the first holds the destination and the snapshots */
	struct task *tasks;
	struct map by_target;
	struct changes folders; /* each folder of the last snapshot, as a CHANGE_LINK_FILES */
	char *staged; /* in the project: the folder of the files that pass through the laptop */
	bool has_staged;
	struct arena strings;
};

/* ---- What earlier snapshots have ---- */

struct earlier {
	const struct catalog *catalog;
	const struct catalog_snapshot **newest; /* for each number, the last whole one up to it */
	uint32_t highest;
	struct map by_path;    /* the last row of each path */
	struct map by_hash[2]; /* rows to link to, by whether they are executable */
};

static bool is_executable(const struct catalog_row *row)
{
	return (row->stamp.mode & S_IXUSR) != 0;
}

/* The folder of a snapshot in which the row's file can be linked to, or NULL. */
static const char *folder_with(const struct earlier *earlier, const struct catalog_row *row)
{
	const struct catalog_snapshot *snapshot =
		earlier->newest[MIN_OF(row->last, earlier->highest)];

	return row->stamp.type == STAMP_FILE && !row->writable && snapshot != NULL &&
			snapshot->number >= row->first
		? snapshot->folder
		: NULL;
}

static struct earlier index_earlier(const struct fill *fill, const char *root)
{
	const struct catalog *catalog = fill->catalog;
	struct earlier earlier = {.catalog = catalog};

	for (size_t i = 0; i < catalog->snapshots.count; i++)
		earlier.highest = MAX_OF(earlier.highest, catalog->snapshots.items[i].number);
	earlier.newest = (const struct catalog_snapshot **)xcalloc(
		(size_t)earlier.highest + 1, sizeof(const struct catalog_snapshot *));
	for (size_t i = 0; i < catalog->snapshots.count; i++) {
		const struct catalog_snapshot *snapshot = &catalog->snapshots.items[i];

		if (snapshot->state == CATALOG_WHOLE &&
			path_below(snapshot->folder, root) != NULL &&
			strcmp(snapshot->folder, fill->folder) != 0)
			earlier.newest[snapshot->number] = snapshot;
	}
	for (uint32_t number = 1; number <= earlier.highest; number++)
		if (earlier.newest[number] == NULL)
			earlier.newest[number] = earlier.newest[number - 1];
	for (size_t i = 0; i < catalog->rows.count; i++) {
		const struct catalog_row *row = &catalog->rows.items[i];

		map_put(&earlier.by_path, row->path, strlen(row->path), i);
		if (folder_with(&earlier, row) != NULL)
			map_put(&earlier.by_hash[is_executable(row)], &row->hash, sizeof(row->hash),
				i);
	}
	return earlier;
}

/* The same path comes first, so that files with equal content seldom become one. */
static void find_earlier(const struct earlier *earlier, struct task *task)
{
	const struct catalog_row *rows = earlier->catalog->rows.items;
	struct catalog_row *row = task->wanted->row;
	size_t at = 0;
	const bool known = map_get(&earlier->by_path, row->path, strlen(row->path), &at);

	if (known && rows[at].edited)
		row->edited = row->writable = true;
	if (row->writable)
		return;
	if ((known && hash_equal(rows[at].hash, row->hash) &&
		    is_executable(&rows[at]) == is_executable(row) &&
		    folder_with(earlier, &rows[at]) != NULL) ||
		map_get(&earlier->by_hash[is_executable(row)], &row->hash, sizeof(row->hash),
			&at)) {
		task->earlier = &rows[at];
		task->earlier_folder = folder_with(earlier, &rows[at]);
	}
}

/* ---- Choosing a way ---- */

static const char *in_tree(struct work *work, const char *folder, const char *path)
{
	char *whole = path_join(path_below(folder, work->remote->root), path);
	const char *kept = arena_copy(&work->strings, whole, strlen(whole));

	free(whole);
	return kept;
}

static const char *staged_name(struct work *work, const struct task *task)
{
	char *name = xasprintf("%s/%zu", work->staged, (size_t)(task - work->tasks));
	const char *kept = arena_copy(&work->strings, name, strlen(name));

	work->has_staged = true;
	free(name);
	return kept;
}

static bool stage_stored(struct work *work, const struct task *task)
{
	const struct fill_stored *stored = &work->fill->stored;
	const struct catalog_row *row = task->wanted->row;
	const struct listing_entry file = {
		.path = row->path, .stamp = row->stamp, .hash = row->hash};
	struct buf content = {0};
	struct error ignored;
	bool ok = stored->read != NULL && stored->read(stored->context, &file, &content) &&
		hash_equal(hash_of(content.data, content.len), row->hash);

	if (ok) {
		char *path = path_join(work->local->root, staged_name(work, task));

		ok = file_make_parents(path, 0700, &ignored) &&
			file_replace(path, &content, FILE_WRITE_QUICK, &ignored);
		free(path);
	}
	buf_free(&content);
	return ok;
}

static bool way_is_open(struct work *work, const struct task *task)
{
	switch (task->way) {
	case WAY_LINK:
		return task->earlier != NULL;
	case WAY_COPY:
	case WAY_RELAY:
		return task->wanted->copy != NULL;
	case WAY_SEND:
		return task->wanted->on_laptop;
	case WAY_STORED:
		return stage_stored(work, task);
	default:
		return true;
	}
}

static void choose_way(struct work *work, struct task *task, enum way from)
{
	for (task->way = from; !way_is_open(work, task);)
		task->way++;
}

/* Gives each folder of a snapshot a change that would link all of its read-only files. */
static void digest_folders(
	struct work *work, const struct catalog_snapshot *snapshot, struct map *numbers)
{
	const struct catalog_rows *rows = &work->fill->catalog->rows;

	for (size_t i = 0, at = 0; i < rows->count; i++) {
		const struct catalog_row *row = &rows->items[i];

		if (row->first > snapshot->number || row->last < snapshot->number ||
			row->stamp.type != STAMP_FILE || row->writable)
			continue;
		if (!map_get(numbers, row->path, path_parent_len(row->path), &at)) {
			char *folder = path_parent(row->path);

			at = work->folders.count;
			map_put(numbers, row->path, strlen(folder), at);
			*ARRAY_PUSH(&work->folders) = (struct change){.kind = CHANGE_LINK_FILES,
				.path = in_tree(work, work->fill->folder, folder),
				.from = in_tree(work, snapshot->folder, folder)};
			free(folder);
		}
		change_add_linked(&work->folders.items[at], path_name(row->path), &row->stamp);
	}
}

/* Naming each file of an unchanged folder would be most of what a snapshot sends. */
static void link_whole_folders(struct work *work, const struct catalog_snapshot *last)
{
	struct map numbers = {0};

	digest_folders(work, last, &numbers);

	uint64_t *wanted = xcalloc(work->folders.count, sizeof(*wanted));
	for (size_t i = 0; i < work->fill->paths.count; i++) {
		struct task *task = &work->tasks[i];
		const char *path = task->wanted->row->path;

		if (task->earlier != NULL && task->earlier_folder == last->folder &&
			!task->earlier->stamp.coarse && strcmp(task->earlier->path, path) == 0 &&
			map_get(&numbers, path, path_parent_len(path), &task->folder)) {
			task->way = WAY_LINK_ALL;
			wanted[task->folder]++;
		}
	}
	for (size_t i = 0; i < work->fill->paths.count; i++) {
		struct task *task = &work->tasks[i];

		if (task->way == WAY_LINK_ALL &&
			wanted[task->folder] != work->folders.items[task->folder].size)
			task->way = WAY_LINK;
	}
	for (size_t i = 0; i < work->folders.count; i++)
		if (wanted[i] != work->folders.items[i].size)
			work->folders.items[i].fault = FAULT_SKIPPED;
	free(wanted);
	map_free(&numbers);
}

static void make_tasks(struct work *work)
{
	const struct fill *fill = work->fill;
	struct earlier earlier = index_earlier(fill, work->remote->root);

	work->tasks = xcalloc(fill->paths.count, sizeof(*work->tasks));
	for (size_t i = 0; i < fill->paths.count; i++) {
		struct task *task = &work->tasks[i];
		const struct catalog_row *row = fill->paths.items[i].row;

		*task = (struct task){.wanted = &fill->paths.items[i],
			.target = in_tree(work, fill->folder, row->path),
			.way = WAY_LINK,
			.content = row->hash};
		map_put(&work->by_target, task->target, strlen(task->target), i);
		if (row->stamp.type == STAMP_FILE) {
			find_earlier(&earlier, task);
			choose_way(work, task, WAY_LINK);
		}
	}
	if (work->remote->copies_in_place && earlier.newest[earlier.highest] != NULL)
		link_whole_folders(work, earlier.newest[earlier.highest]);
	free((void *)earlier.newest);
	map_free(&earlier.by_path);
	map_free(&earlier.by_hash[0]);
	map_free(&earlier.by_hash[1]);
}

/* ---- A round ---- */

static const char *copy_source(struct work *work, const struct task *task)
{
	return in_tree(work, task->wanted->copy_folder, task->wanted->copy->path);
}

/* The helper checks a copy by its hash, and the laptop has none of the destination's own files. */
static bool hash_loose_files(struct work *work, struct error *err)
{
	struct tree_hash_requests requests = {0};

	for (size_t i = 0; work->remote->hashes_in_place && i < work->fill->paths.count; i++) {
		struct task *task = &work->tasks[i];

		if (task->way == WAY_COPY && task->wanted->row->origin == CATALOG_LOOSE)
			*ARRAY_PUSH(&requests) = (struct tree_hash_request){
				.path = copy_source(work, task), .hash = &task->content};
	}

	const bool ok = requests.count == 0 || tree_hash_files(work->remote, &requests, err);
	free(requests.items);
	return ok;
}

static bool download_relayed(struct work *work, struct error *err)
{
	struct changes changes = {0};
	struct transfer transfer = {
		.source = work->remote, .target = work->local, .changes = &changes};
	char *folder = path_join(work->local->root, work->staged);

	for (size_t i = 0; i < work->fill->paths.count; i++)
		if (work->tasks[i].way == WAY_RELAY)
			*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_FILE,
				.path = staged_name(work, &work->tasks[i]),
				.from = copy_source(work, &work->tasks[i]),
				.expect.type = STAMP_UNKNOWN,
				.size = work->tasks[i].wanted->row->stamp.size,
				.mode_rule = CHANGE_MODE_EXACT,
				.mode = 0600};

	bool ok = changes.count == 0 ||
		(file_make_folders(folder, 0700, err) && transfer_run(&transfer, err));
	for (size_t i = 0; ok && i < changes.count; i++)
		ok = changes.items[i].fault == FAULT_NONE ||
			transfer_error(&transfer, &changes.items[i], err);
	free(changes.items);
	free(folder);
	return ok;
}

static struct change change_for(struct work *work, const struct task *task)
{
	const struct catalog_row *row = task->wanted->row;
	struct change change = {.path = task->target,
		.expect = task->wanted->replaces,
		.mode_rule = CHANGE_MODE_MASKED,
		.mode = row->stamp.mode};

	if (row->stamp.type != STAMP_FILE) {
		change.kind = row->stamp.type == STAMP_LINK ? CHANGE_LINK : CHANGE_MKDIR;
		change.from = row->link;
		return change;
	}
	if (task->way == WAY_LINK)
		return (struct change){.kind = CHANGE_HARD_LINK,
			.path = task->target,
			.from = in_tree(work, task->earlier_folder, task->earlier->path),
			.from_expect = task->earlier->stamp};
	change.mode = (uint16_t)(row->writable ? change.mode | 0600 : (change.mode & 0555) | 0400);
	change.size = row->stamp.size;
	change.hash = task->content;
	change.kind = task->way == WAY_COPY ? CHANGE_COPY : CHANGE_FILE;
	if (task->way == WAY_COPY) {
		change.from = copy_source(work, task);
		change.from_expect = task->wanted->copy->stamp;
	} else {
		change.from = task->way == WAY_SEND ? row->path : staged_name(work, task);
	}
	return change;
}

/* Only its owner may enter the snapshot, or the folder that holds them all. */
static void add_top_folders(struct work *work, struct changes *changes)
{
	char *folder = xstrdup(work->fill->folder);

	for (unsigned up = 0; path_below(work->fill->existing, folder) == NULL; up++) {
		*ARRAY_PUSH(changes) = (struct change){.kind = CHANGE_MKDIR,
			.path = in_tree(work, folder, ""),
			.mode_rule = CHANGE_MODE_MASKED,
			.mode = up < 2 ? 0700 : 0777};
		(void)path_to_parent(folder);
	}
	free(folder);
}

static void take_result(struct work *work, struct task *task, const struct change *change)
{
	struct catalog_row *row = task->wanted->row;

	if (change->kind == CHANGE_HARD_LINK)
		row->stamp = task->earlier->stamp;
	else if (row->stamp.type == STAMP_FILE)
		row->stamp = (struct stamp){.size = change->result.size,
			.mtime_ns = change->result.mtime_ns,
			.type = STAMP_FILE,
			.mode = change->result.mode,
			.coarse = change->result.coarse};
	if (task->way == WAY_SEND)
		row->hash = change->hash;
	work->fill->sent += change->kind == CHANGE_FILE;
	task->way = WAY_DONE;
}

static bool check_not_full(
	const struct work *work, const struct changes *changes, struct error *err)
{
	const struct storage_context storage = cluster_storage(work->fill->cluster);

	for (size_t i = 0; i < changes->count; i++)
		if (fault_is_full(changes->items[i].fault))
			return disk_space_explain_full(
				&storage, work->fill->folder, changes->items[i].fault, err);
	return true;
}

/* Takes in every success, even if the round has failed. */
static bool take_results(
	struct work *work, const struct transfer *transfer, bool ok, struct error *err)
{
	size_t stale = 0;

	for (size_t i = 0, at = 0; i < transfer->changes->count; i++) {
		const struct change *change = &transfer->changes->items[i];
		struct task *task =
			map_get(&work->by_target, change->path, strlen(change->path), &at)
			? &work->tasks[at]
			: NULL;

		if (change->kind == CHANGE_LINK_FILES)
			continue;
		if (change->fault == FAULT_NONE && task != NULL) {
			take_result(work, task, change);
		} else if (task != NULL &&
			(change->kind == CHANGE_HARD_LINK || change->kind == CHANGE_COPY)) {
			task->stale = change->kind == CHANGE_HARD_LINK &&
				change->fault == FAULT_MISMATCH &&
				strcmp(task->earlier->path, task->wanted->row->path) == 0;
			stale += task->stale;
			choose_way(work, task, task->way + 1);
		} else if (change->fault != FAULT_NONE && ok) {
			ok = transfer_error(transfer, change, err);
		}
	}
	for (size_t i = 0; stale > 0 && i < work->fill->paths.count; i++) {
		struct task *task = &work->tasks[i];

		if (task->stale && stale <= EDITS_MAX)
			task->wanted->row->edited = task->wanted->row->writable = true;
		task->stale = false;
	}
	return ok;
}

/* The files of a folder that was not as expected are tried one by one. */
static void take_whole_folders(struct work *work, const struct changes *changes)
{
	struct map linked = {0};

	for (size_t i = 0; i < changes->count; i++)
		if (changes->items[i].kind == CHANGE_LINK_FILES &&
			changes->items[i].fault == FAULT_NONE)
			map_put(&linked, changes->items[i].path, strlen(changes->items[i].path), i);
	for (size_t i = 0; i < work->fill->paths.count; i++) {
		struct task *task = &work->tasks[i];

		if (task->way != WAY_LINK_ALL)
			continue;
		task->way = map_get(&linked, task->target, path_parent_len(task->target), NULL)
			? WAY_DONE
			: WAY_LINK;
		if (task->way == WAY_DONE)
			task->wanted->row->stamp = task->earlier->stamp;
	}
	map_free(&linked);
}

static bool check_room(const struct work *work, const struct changes *changes, struct error *err)
{
	const struct storage_context storage = cluster_storage(work->fill->cluster);
	const struct space_needed needed = space_needed_of(changes, NULL);

	return disk_space_check(&storage, work->fill->folder, needed.bytes, needed.files, err);
}

static bool run_rounds(struct work *work, struct error *err)
{
	struct changes changes = {0};
	struct transfer transfer = {.source = work->local,
		.target = work->remote,
		.changes = &changes,
		.meter = work->fill->meter};
	bool ok = true;

	add_top_folders(work, &changes);
	for (size_t i = 0; i < work->folders.count; i++)
		if (work->folders.items[i].fault == FAULT_NONE)
			*ARRAY_PUSH(&changes) = work->folders.items[i];
	for (; ok; changes.count = 0) {
		ok = hash_loose_files(work, err) && download_relayed(work, err);
		for (size_t i = 0; ok && i < work->fill->paths.count; i++)
			if (work->tasks[i].way > WAY_LINK_ALL && work->tasks[i].way < WAY_NONE)
				*ARRAY_PUSH(&changes) = change_for(work, &work->tasks[i]);
		ok = ok && check_room(work, &changes, err);
		if (!ok || changes.count == 0)
			break;
		ok = transfer_run(&transfer, err) && check_not_full(work, &changes, err);
		ok = take_results(work, &transfer, ok, err);
		take_whole_folders(work, &changes);
	}
	free(changes.items);
	return ok;
}

bool fill_run(struct fill *fill, struct error *err)
{
	const char *project = fill->cluster->project->root;
	struct work work = {.fill = fill,
		.local = local_tree_new(project),
		.staged = path_join(path_below(fill->catalog->folder, project), "staged")};
	char *root = xstrdup(fill->existing);
	struct error ignored;

	while (path_below(fill->destination, root) == NULL)
		(void)path_to_parent(root);

	bool ok = remote_tree(fill->cluster->remote, root, &work.remote, err);
	if (ok) {
		make_tasks(&work);
		ok = run_rounds(&work, err);
	}
	for (size_t i = 0; ok && i < fill->paths.count; i++)
		if (work.tasks[i].way == WAY_NONE)
			strlist_add(&fill->lost, work.tasks[i].wanted->row->path);
	if (work.has_staged)
		(void)tree_erase(
			work.local, &(struct strlist){.items = &work.staged, .count = 1}, &ignored);
	tree_free(work.remote);
	tree_free(work.local);
	map_free(&work.by_target);
	arena_free(&work.strings);
	free(work.tasks);
	free(work.folders.items);
	free(work.staged);
	free(root);
	return ok;
}

void fill_free(struct fill *fill)
{
	free(fill->paths.items);
	strlist_free(&fill->lost);
}
