/* Taking what the trees say into the record. */
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/sync/observe/name_collisions.h"
#include "ccsync/sync/round.h"

void look_take(struct round *round, enum side side, const struct listing *listing)
{
	size_t cursor = 0;

	for (size_t i = 0; i < listing->count; i++) {
		const struct entry *entry = &listing->items[i];

		if (!path_is_safe(entry->path)) {
			report_fault(round->report, round->trees[side], FAULT_TOO_LONG, "sync",
				entry->path);
			continue;
		}

		struct record_row *row = record_row(&round->record, entry->path, &cursor);
		record_observe(&round->record, &row->seen[side], entry);
		row->flags |= ROW_ACTIVE;
		round->incomplete = round->incomplete || entry->fault != FAULT_NONE;
	}
	record_sort(&round->record);
}

void look_list(const struct round *round, enum side side, uint32_t with, uint32_t without,
	struct listing *listing)
{
	for (size_t i = 0; i < round->record.count; i++) {
		const struct record_row *row = &round->record.items[i];

		if ((row->flags & (with | without)) == with)
			*ARRAY_PUSH(listing) = record_entry(row, side);
	}
}

bool look_learn(
	struct round *round, enum side side, const struct listing *listing, struct error *err)
{
	const struct entry *lease = listing_find(listing, TREE_LEASE),
			   *owner = listing_find(listing, TREE_OWNER);
	size_t cursor = 0;

	for (size_t i = 0; i < listing->count; i++) {
		const struct entry *entry = &listing->items[i];

		if (entry != lease && entry != owner)
			record_observe(&round->record,
				&record_row(&round->record, entry->path, &cursor)->seen[side],
				entry);
	}
	record_sort(&round->record);
	return lease == NULL || owner == NULL || marks_learn(round, lease, owner, err);
}

/* A tree may have described what lies behind a link that stands where a folder was. */
static void discount_unreachable(struct record *record)
{
	for (size_t i = 1; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		for (size_t side = 0; (row->flags & ROW_ACTIVE) && side < SIDE_COUNT; side++) {
			const enum entry_type parent =
				record->items[row->parent].seen[side].stamp.type;

			if (parent != ENTRY_FOLDER)
				row->seen[side] = (struct seen){
					.stamp.type =
						parent == ENTRY_UNKNOWN ? parent : ENTRY_ABSENT};
		}
	}
}

/* The target's folders that must be empty for a file or link to take the place of one of them. */
static void list_in_the_way(const struct round *round, struct strlist *folders)
{
	const char *top = NULL;

	for (size_t i = 0; i < round->record.count; i++) {
		const struct record_row *row = &round->record.items[i];
		const enum entry_type ours = row->seen[round->source].stamp.type;

		if ((row->flags & (ROW_ACTIVE | ROW_ON_THE_WAY)) != ROW_ACTIVE ||
			!plan_is_base(row, round->target) || row->base.type != ENTRY_FOLDER)
			continue;
		if (ours == ENTRY_FILE || ours == ENTRY_LINK)
			top = row->path;
		if (top != NULL && path_below(row->path, top) != NULL)
			strlist_add(folders, row->path);
	}
}

static void note_occupant(void *context, const struct entry *entry)
{
	const struct record *record = context;
	const struct record_row *known = record_find(record, entry->path);

	if ((known != NULL && (known->flags & ROW_ACTIVE)) ||
		tree_is_temporary_name(path_name(entry->path)))
		return;

	char *parent = path_parent(entry->path);
	struct record_row *folder = record_find(record, parent);
	if (folder != NULL)
		folder->flags |= ROW_OCCUPIED;
	free(parent);
}

static bool find_occupants(struct round *round, struct error *err)
{
	struct strlist folders = {0};

	if (round->source == SIDE_LOCAL && !round->options->force)
		list_in_the_way(round, &folders);

	const struct scan scan = {(const char *const *)folders.items, folders.count, .depth = 1};
	const bool ok = folders.count == 0 ||
		tree_scan(round->trees[round->target], &scan, note_occupant, &round->record, err);
	strlist_free(&folders);
	return ok;
}

bool look_finish(struct round *round, struct error *err)
{
	const struct seen *root = &round->record.items[0].seen[SIDE_REMOTE];
	const enum entry_type type = root->stamp.type;

	if (type != ENTRY_FOLDER && type != ENTRY_ABSENT)
		return tree_error(round->trees[SIDE_REMOTE],
			type == ENTRY_UNKNOWN ? root->fault : FAULT_NOT_FOLDER, "open", "", err);
	discount_unreachable(&round->record);
	return twins_settle(round, err) && find_occupants(round, err) &&
		look_hash(round, round->target, err) && look_hash(round, round->source, err);
}
