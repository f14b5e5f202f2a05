/* Taking what the trees say into the record. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/clock.h"
#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/sync/round.h"
#include "ccsync/sync/twins.h"

/* Hashing a larger file over SFTP, to learn whether to fetch it, would double its download. */
enum { HASH_BY_DOWNLOAD_BYTES_MAX = 4 << 20 };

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

		struct row *row = record_row(&round->record, entry->path, &cursor);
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
		const struct row *row = &round->record.items[i];

		if ((row->flags & (with | without)) == with)
			*ARRAY_PUSH(listing) = record_entry(row, side);
	}
}

static void insert_mark(struct listing *listing, const char *path)
{
	size_t at = 0;

	while (at < listing->count && path_compare(listing->items[at].path, path) < 0)
		at++;
	(void)ARRAY_PUSH(listing);
	memmove(&listing->items[at + 1], &listing->items[at],
		(listing->count - 1 - at) * sizeof(struct entry));
	listing->items[at] = (struct entry){path, .stamp.type = ENTRY_LINK};
}

void look_add_marks(struct listing *listing)
{
	insert_mark(listing, TREE_LEASE);
	insert_mark(listing, TREE_OWNER);
}

/* After another checkout's push, no base version can be relied on until the sides agree again. */
static void dispute(struct round *round, const struct entry *mark)
{
	char *token =
		xasprintf("%s %lld", mark->link, (long long)(mark->stamp.mtime_ns / NS_PER_SECOND));
	const struct hash rival = hash_of(token, strlen(token));

	free(token);
	round->report->other_checkout = true;
	if (hash_equal(rival, round->record.rival))
		return;
	round->record.rival = rival;
	for (size_t i = 0; i < round->record.count; i++)
		if (round->record.items[i].base.type != ENTRY_ABSENT)
			round->record.items[i].flags |= ROW_DISPUTED;
}

static bool learn_marks(struct round *round, const struct entry *lease, const struct entry *owner,
	struct error *err)
{
	const struct entry *const marks[] = {lease, owner};

	round->owns = lease->stamp.type != ENTRY_LINK && owner->stamp.type == ENTRY_LINK;
	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		const char *text = marks[i]->stamp.type == ENTRY_LINK ? marks[i]->link : NULL;

		if (text == NULL || strcmp(text, round->lease) == 0)
			continue;
		if (text_starts_with(text, "ccsync-") && !text_starts_with(text, LEASE_PREFIX))
			return error_set(err, ERROR_USAGE, "upgrade ccsync; nothing was changed",
				"a newer version of ccsync has pushed to %s", round->pair->address);
		round->owns = false;
		dispute(round, marks[i]);
		break;
	}
	return true;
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
	return lease == NULL || owner == NULL || learn_marks(round, lease, owner, err);
}

/* A tree may have described what lies behind a link that stands where a folder was. */
static void discount_unreachable(struct record *record)
{
	for (size_t i = 1; i < record->count; i++) {
		struct row *row = &record->items[i];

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

/* The sizes of the target's files, since a new file of such a size may be one of them. */
static void list_sizes(const struct round *round, struct map *sizes)
{
	for (size_t i = 0; i < round->record.count; i++) {
		const struct row *row = &round->record.items[i];
		const struct seen *theirs = &row->seen[round->target];

		if ((row->flags & ROW_ACTIVE) && theirs->stamp.type == ENTRY_FILE && theirs->hashed)
			map_put(sizes, &theirs->stamp.size, sizeof(theirs->stamp.size), i);
	}
}

static bool wants_hash(
	const struct round *round, const struct row *row, enum side side, struct map *sizes)
{
	const struct seen *seen = &row->seen[side];

	if (!(row->flags & ROW_ACTIVE) || seen->stamp.type != ENTRY_FILE || seen->hashed)
		return false;
	if (side != round->source)
		return plan_needs_hash(row, side);
	if (!round->trees[side]->deltas)
		return plan_needs_hash(row, side) &&
			row->seen[round->target].stamp.type != ENTRY_ABSENT &&
			(seen->stamp.size <= HASH_BY_DOWNLOAD_BYTES_MAX ||
				!plan_is_base(row, round->target));
	if (plan_needs_hash(row, side))
		return true;
	if (side == SIDE_HERE && sizes->capacity == 0) {
		map_put(sizes, "", 0, 0);
		list_sizes(round, sizes);
	}
	return map_get(sizes, &seen->stamp.size, sizeof(seen->stamp.size), NULL);
}

static bool hash_side(struct round *round, enum side side, struct error *err)
{
	struct {
		struct description *items;
		size_t count, capacity;
	} asked = {0};
	struct map sizes = {0};
	size_t cursor = 0;

	for (size_t i = 0; i < round->record.count; i++)
		if (wants_hash(round, &round->record.items[i], side, &sizes))
			*ARRAY_PUSH(&asked) =
				(struct description){round->record.items[i].path, 0, WHOLE_FILE};

	const bool ok = tree_describe(round->trees[side], asked.items, asked.count, err);
	for (size_t i = 0; ok && i < asked.count; i++) {
		struct seen *seen =
			&record_row(&round->record, asked.items[i].path, &cursor)->seen[side];

		seen->hash = asked.items[i].hash;
		seen->hashed = asked.items[i].fault == FAULT_NONE &&
			asked.items[i].size == seen->stamp.size;
	}
	map_free(&sizes);
	free(asked.items);
	return ok;
}

/* The target's folders that must be empty for a file or link to take the place of one of them. */
static void list_in_the_way(const struct round *round, struct strlist *folders)
{
	const char *top = NULL;

	for (size_t i = 0; i < round->record.count; i++) {
		const struct row *row = &round->record.items[i];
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
	const struct row *known = record_find(record, entry->path);

	if ((known != NULL && (known->flags & ROW_ACTIVE)) ||
		tree_is_temporary_name(path_name(entry->path)))
		return;

	char *parent = path_parent(entry->path);
	struct row *folder = record_find(record, parent);
	if (folder != NULL)
		folder->flags |= ROW_OCCUPIED;
	free(parent);
}

static bool find_occupants(struct round *round, struct error *err)
{
	struct strlist folders = {0};

	if (round->source == SIDE_HERE && !round->options->force)
		list_in_the_way(round, &folders);

	const struct scan scan = {(const char *const *)folders.items, folders.count, .depth = 1};
	const bool ok = folders.count == 0 ||
		tree_scan(round->trees[round->target], &scan, note_occupant, &round->record, err);
	strlist_free(&folders);
	return ok;
}

bool look_finish(struct round *round, struct error *err)
{
	const struct seen *root = &round->record.items[0].seen[SIDE_THERE];
	const enum entry_type type = root->stamp.type;

	if (type != ENTRY_FOLDER && type != ENTRY_ABSENT)
		return tree_error(round->trees[SIDE_THERE],
			type == ENTRY_UNKNOWN ? root->fault : FAULT_NOT_FOLDER, "open", "", err);
	discount_unreachable(&round->record);
	return twins_settle(round, err) && find_occupants(round, err) &&
		hash_side(round, round->target, err) && hash_side(round, round->source, err);
}
