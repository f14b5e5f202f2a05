/* The record has the hash of each file that is unchanged since a push. */
#include "ccsync/sync/code_files.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/select/selection.h"
#include "ccsync/sync/project_files.h"
#include "ccsync/sync/state/results.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/query.h"
#include "sync/state/state.h"

static bool has_content(enum stamp_type type)
{
	return type == STAMP_FILE || type == STAMP_LINK;
}

/* A push does not read an edit whose size gives it away, so its size and time must name it. */
static struct listing_entry on_cluster(const struct record_row *row)
{
	const struct record_seen *there = &row->seen[SIDE_REMOTE];
	const int64_t identity[] = {(int64_t)there->stamp.size, there->stamp.mtime_ns};
	struct listing_entry entry = record_row_entry(row, SIDE_LOCAL);

	entry.stamp.type = there->stamp.type;
	entry.stamp.size = there->stamp.size;
	entry.stamp.mode = row->base.mode[SIDE_LOCAL];
	entry.hash = there->hashed ? there->hash : hash_of(identity, sizeof(identity));
	entry.hashed = true;
	return entry;
}

static bool is_pulled_source(const struct record_row *row)
{
	if (row == NULL || row->history.pushed || row->base.type != STAMP_FILE)
		return false;

	const struct listing_entry there = record_row_entry(row, SIDE_REMOTE);
	return project_files_is_source(&there);
}

static bool list_selected(const struct tree *local, const struct record *record,
	struct listing *files, struct error *err)
{
	struct selection selection = {0};
	struct listing results = {0};
	const bool ok = results_load(local->root, &results, err) &&
		selection_scan(&selection, local, NULL, NULL, err);

	for (size_t i = 0; ok && i < selection.entries.count; i++) {
		const struct listing_entry *entry = &selection.entries.items[i];
		const struct record_row *row = record_find(record, entry->path);

		if (has_content(entry->stamp.type) &&
			(listing_find(&results, entry->path) == NULL ||
				(row != NULL && row->history.pushed) || is_pulled_source(row) ||
				selection_tracks(&selection, entry->path)))
			(void)listing_add(files, entry);
	}
	selection_free(&selection);
	listing_free(&results);
	return ok;
}

/* Only a scan tells which of them are still here and not ignored, so it waits for the first. */
static bool add_pulled_sources(
	const char *root, const struct record *record, struct listing *files, struct error *err)
{
	struct tree *local = NULL;
	struct listing selected = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if (!is_pulled_source(row))
			continue;
		if (local == NULL) {
			local = local_tree_new(root);
			ok = list_selected(local, record, &selected, err);
		}
		if (listing_find(&selected, row->path) != NULL) {
			const struct listing_entry entry = on_cluster(row);

			(void)listing_add(files, &entry);
		}
	}
	listing_sort(files);
	listing_free(&selected);
	tree_free(local);
	return ok;
}

bool code_files_pushed(const struct sync_pair *pair, struct listing *files, struct error *err)
{
	struct record record = {0};
	bool ok = sync_state_load_record(pair, &record, err);
	const char *named_folder = NULL;

	for (size_t i = 0; i < record.count; i++) {
		const struct record_row *row = &record.items[i];

		if (named_folder == NULL || path_below(row->path, named_folder) == NULL)
			named_folder = row->history.joined ? row->path : NULL;
		if (row->history.pushed && has_content(row->seen[SIDE_REMOTE].stamp.type) &&
			!(named_folder != NULL && row->history.named)) {
			const struct listing_entry entry = on_cluster(row);

			(void)listing_add(files, &entry);
		}
	}
	ok = ok && add_pulled_sources(pair->root, &record, files, err);
	record_free(&record);
	return ok;
}

static bool add_hidden(
	struct tree *local, const struct listing *also, struct listing *files, struct error *err)
{
	struct listing hidden = {0};

	for (size_t i = 0; i < also->count; i++)
		if (listing_find(files, also->items[i].path) == NULL)
			(void)listing_add_path(&hidden, also->items[i].path);

	bool ok = tree_stat(local, &hidden, err);
	for (size_t i = 0; ok && i < hidden.count; i++) {
		const struct listing_entry *entry = &hidden.items[i];

		if (has_content(entry->stamp.type))
			(void)listing_add(files, entry);
		else if (entry->stamp.type == STAMP_UNKNOWN && entry->fault != FAULT_NOT_FOLDER)
			ok = tree_error(local, entry->fault, "read", entry->path, err);
	}
	listing_sort(files);
	listing_free(&hidden);
	return ok;
}

static bool hash_all(
	struct tree *local, const struct record *record, struct listing *files, struct error *err)
{
	struct tree_hash_requests requests = {0};

	for (size_t i = 0; i < files->count; i++) {
		struct listing_entry *file = &files->items[i];
		const struct record_row *row = record_find(record, file->path);
		const struct listing_entry past =
			row != NULL ? record_row_entry(row, SIDE_LOCAL) : (struct listing_entry){0};

		if (file->stamp.type == STAMP_LINK)
			file->hash = hash_of(file->link, strlen(file->link));
		else if (listing_hash_is_current(&past, &file->stamp))
			file->hash = past.hash;
		else
			*ARRAY_PUSH(&requests) =
				(struct tree_hash_request){.path = file->path, .hash = &file->hash};
		file->hashed = true;
	}

	const bool ok = tree_hash_files(local, &requests, err);
	free(requests.items);
	return ok;
}

static void keep_cluster_edits(const struct record *record, struct listing *files)
{
	for (size_t i = 0; i < files->count; i++) {
		struct listing_entry *file = &files->items[i];
		const struct record_row *row = record_find(record, file->path);

		if (row != NULL && hash_equal(file->hash, row->base.hash) &&
			row->seen[SIDE_REMOTE].stamp.type == file->stamp.type)
			file->hash = on_cluster(row).hash;
	}
}

bool code_files_scan(const struct sync_pair *pair, const struct listing *also,
	enum code_files_view view, struct listing *files, struct error *err)
{
	struct record record = {0};
	struct tree *local = local_tree_new(pair->root);
	bool ok = sync_state_load_record(pair, &record, err);

	for (size_t i = 0; i < record.count; i++)
		if (record.items[i].history.followed_local)
			strlist_add(&local->follow, record.items[i].path);
	ok = ok && list_selected(local, &record, files, err) &&
		add_hidden(local, also, files, err) && hash_all(local, &record, files, err);
	if (ok && view == CODE_FILES_AFTER_PUSH)
		keep_cluster_edits(&record, files);
	tree_free(local);
	record_free(&record);
	return ok;
}
