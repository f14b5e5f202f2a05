/* Taking listings into the record, and making it ready for the planner. */
#include "sync/observe/observe.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "sync/observe/hash_needed.h"
#include "sync/observe/name_collisions.h"
#include "sync/report.h"

void observe_scanned(struct observation *o, const struct listing *listing)
{
	size_t cursor = 0;

	for (size_t i = 0; i < listing->count; i++) {
		const struct listing_entry *entry = &listing->items[i];

		if (!path_is_safe(entry->path)) {
			sync_report_fault(o->report, o->trees[o->source], FAULT_TOO_LONG, "sync",
				entry->path);
			continue;
		}

		struct record_row *row = record_find_or_add(o->record, entry->path, &cursor);
		record_observe(o->record, row, o->source, entry);
		row->run.active = true;
		o->incomplete = o->incomplete || entry->fault != FAULT_NONE;
	}
	record_sort(o->record);
}

void observe_listed(struct record *record, enum side side, const struct listing *listing)
{
	size_t cursor = 0;

	for (size_t i = 0; i < listing->count; i++) {
		const struct listing_entry *entry = &listing->items[i];

		if (!ownership_is_path(entry->path))
			record_observe(record, record_find_or_add(record, entry->path, &cursor),
				side, entry);
	}
	record_sort(record);
}

bool observe_local(const struct observation *o, record_filter *wanted, struct error *err)
{
	struct listing listing = {0};

	record_list(o->record, SIDE_LOCAL, wanted, &listing);

	const bool ok = tree_stat(o->trees[SIDE_LOCAL], &listing, err);
	if (ok)
		observe_listed(o->record, SIDE_LOCAL, &listing);
	listing_free(&listing);
	return ok;
}

/* A link to scratch that leads nowhere stands for a folder that was purged. */
static void drop_purged_folders(struct record *record, const struct strlist *on_scratch)
{
	for (size_t i = 0; on_scratch != NULL && i < on_scratch->count; i++) {
		struct record_row *row = record_find(record, on_scratch->items[i]);

		if (row != NULL && row->run.active &&
			row->seen[SIDE_LOCAL].stamp.type != STAMP_FILE &&
			row->seen[SIDE_REMOTE].stamp.type == STAMP_LINK)
			record_row_update(row,
				(struct record_event){
					.kind = RECORD_SEEN_ABSENT, .side = SIDE_REMOTE});
	}
}

/* A tree may have described what lies behind a link that stands where a folder was. */
static void drop_unreachable(struct record *record)
{
	for (size_t i = 1; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		for (enum side side = SIDE_LOCAL; row->run.active && side < SIDE_COUNT; side++) {
			const enum stamp_type parent =
				record->items[row->parent].seen[side].stamp.type;

			if (parent == STAMP_UNKNOWN)
				record_observe(record, row, side,
					&(struct listing_entry){.stamp.type = STAMP_UNKNOWN});
			else if (parent != STAMP_FOLDER)
				record_row_update(row,
					(struct record_event){
						.kind = RECORD_SEEN_ABSENT, .side = side});
		}
	}
}

/* The target's folders that must be empty for a file or link to take the place of one of them. */
static void list_folders_to_replace(const struct observation *o, struct strlist *folders)
{
	const char *top = NULL;

	for (size_t i = 0; i < o->record->count; i++) {
		const struct record_row *row = &o->record->items[i];
		const enum stamp_type ours = row->seen[o->source].stamp.type;

		if (!row->run.active || row->run.parent_only ||
			!record_row_holds_base(row, side_other(o->source)) ||
			row->base.type != STAMP_FOLDER)
			continue;
		if (ours == STAMP_FILE || ours == STAMP_LINK)
			top = row->path;
		if (top != NULL && path_below(row->path, top) != NULL)
			strlist_add(folders, row->path);
	}
}

static void mark_occupied(void *context, const struct listing_entry *entry)
{
	const struct record *record = context;
	const struct record_row *known = record_find(record, entry->path);

	if ((known != NULL && known->run.active) || tree_is_temporary_name(path_name(entry->path)))
		return;

	char *parent = path_parent(entry->path);
	struct record_row *folder = record_find(record, parent);
	if (folder != NULL)
		folder->run.occupied = true;
	free(parent);
}

static bool find_occupied_folders(const struct observation *o, struct error *err)
{
	struct strlist folders = {0};

	if (o->source == SIDE_LOCAL && !o->options->force)
		list_folders_to_replace(o, &folders);

	const struct tree_scan scan = {.folders = (const char *const *)folders.items,
		.folder_count = folders.count,
		.depth = 1};
	const bool ok = folders.count == 0 ||
		tree_scan(o->trees[side_other(o->source)], &scan, mark_occupied, o->record, err);
	strlist_free(&folders);
	return ok;
}

/* Only sending checks a presumption, so no job may hold the push. A wrong one costs a round. */
static bool may_put_off_hashes(const struct observation *o)
{
	const struct sync_options *options = o->options;
	const char *resolved = NULL;

	return o->source == SIDE_LOCAL && !o->trees[SIDE_REMOTE]->hashes_in_place &&
		o->first_round && o->may_wait && !options->checksum &&
		!o->state->ownership.other_checkout && options->may_send_early != NULL &&
		options->may_send_early(options->context, &resolved);
}

bool observe_finish(struct observation *o, struct error *err)
{
	struct record *record = o->record;
	const struct record_seen *root = &record->items[0].seen[SIDE_REMOTE];
	const enum stamp_type type = root->stamp.type;

	if (type != STAMP_FOLDER && type != STAMP_ABSENT)
		return tree_error(o->trees[SIDE_REMOTE],
			type == STAMP_UNKNOWN ? root->fault : FAULT_NOT_FOLDER, "open", "", err);
	drop_purged_folders(record, o->options->on_scratch);
	drop_unreachable(record);
	o->postponed = o->may_wait && name_collisions_postpone(record, o->source);
	return name_collisions_resolve(record, o->trees, o->source, o->report, err) &&
		find_occupied_folders(o, err) &&
		(!may_put_off_hashes(o) || hash_put_off(record, o->trees[SIDE_LOCAL], err)) &&
		hash_needed(record, o->trees, o->source, o->options->checksum, err);
}
