/* The target's files come first, since their hashes decide which of the source's matter. */
#include "sync/observe/hash_needed.h"

#include <stdlib.h>

#include "ccsync/base/map.h"
#include "ccsync/tree/query.h"
#include "sync/plan/plan.h"

/* Hashing a larger file over SFTP, to learn whether to fetch it, would double its download. */
enum { HASH_BY_DOWNLOAD_BYTES_MAX = 4 << 20 };
/* More files than this are no edits by hand, and may have been moved. */
enum { PRESUMED_FILES_MAX = 64 };

struct hashing {
	struct record *record;
	struct tree *const *trees;
	enum side source;
	bool checksum;
	struct map target_sizes; /* filled on first use */
	bool sizes_known;
};

/* A new file with the size of one of the target's may be that file, moved or copied. */
static bool target_has_size(struct hashing *h, uint64_t size)
{
	for (size_t i = 0; !h->sizes_known && i < h->record->count; i++) {
		const struct record_row *row = &h->record->items[i];
		const struct record_seen *theirs = &row->seen[side_other(h->source)];

		if (row->run.active && theirs->stamp.type == STAMP_FILE && theirs->hashed)
			map_put(&h->target_sizes, &theirs->stamp.size, sizeof(size), i);
	}
	h->sizes_known = true;
	return map_get(&h->target_sizes, &size, sizeof(size), NULL);
}

static bool wants_hash(struct hashing *h, const struct record_row *row, enum side side)
{
	const struct record_seen *seen = &row->seen[side];
	const enum side target = side_other(h->source);

	if (!row->run.active || seen->stamp.type != STAMP_FILE || seen->hashed)
		return false;
	if (side == target)
		return plan_needs_hash(row, side) && !seen->presumed_base;
	if (!h->trees[side]->hashes_in_place)
		return plan_needs_hash(row, side) && row->seen[target].stamp.type != STAMP_ABSENT &&
			(h->checksum || seen->stamp.size <= HASH_BY_DOWNLOAD_BYTES_MAX ||
				!record_row_holds_base(row, target));
	return plan_needs_hash(row, side) ||
		(side == SIDE_LOCAL && target_has_size(h, seen->stamp.size));
}

/* Other faults mean that the file has changed since it was examined. */
static bool is_unreadable(enum fault fault)
{
	return fault == FAULT_DENIED || fault == FAULT_IO;
}

bool hash_wanted(struct record *record, struct tree *tree, enum side side, struct error *err)
{
	struct {
		struct {
			struct record_row *row;
			struct hash hash;
			bool hashed;
			enum fault fault;
		} * items;
		size_t count, capacity;
	} answers = {0};
	struct tree_hash_requests requests = {0};

	for (size_t i = 0; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		if (row->run.wants_hash && row->seen[side].stamp.type == STAMP_FILE &&
			!row->seen[side].hashed)
			ARRAY_PUSH(&answers)->row = row;
		row->run.wants_hash = false;
	}
	for (size_t i = 0; i < answers.count; i++)
		*ARRAY_PUSH(&requests) =
			(struct tree_hash_request){.path = answers.items[i].row->path,
				.hash = &answers.items[i].hash,
				.hashed = &answers.items[i].hashed,
				.fault = &answers.items[i].fault,
				.stamp = &answers.items[i].row->seen[side].stamp};

	const bool ok = tree_hash_files(tree, &requests, err);
	for (size_t i = 0; ok && i < answers.count; i++) {
		const struct listing_entry entry = {.hash = answers.items[i].hash,
			.hashed = answers.items[i].hashed,
			.fault = is_unreadable(answers.items[i].fault) ? answers.items[i].fault
								       : FAULT_NONE};

		record_row_update(answers.items[i].row,
			(struct record_event){
				.kind = RECORD_HASHED, .side = side, .entry = &entry});
	}
	free(requests.items);
	free(answers.items);
	return ok;
}

static bool may_be_presumed(const struct record_row *row)
{
	const struct record_seen *here = &row->seen[SIDE_LOCAL], *there = &row->seen[SIDE_REMOTE];

	return row->run.active && !row->run.ignored && !row->history.disputed &&
		there->stamp.type == STAMP_FILE && there->had_base && !there->hashed &&
		there->stamp.size <= HASH_BY_DOWNLOAD_BYTES_MAX && here->stamp.type == STAMP_FILE &&
		here->stamp.size <= HASH_BY_DOWNLOAD_BYTES_MAX;
}

bool hash_put_off(struct record *record, struct tree *local, struct error *err)
{
	size_t count = 0;

	for (size_t i = 0; i < record->count; i++)
		record->items[i].run.wants_hash = may_be_presumed(&record->items[i]);
	if (!hash_wanted(record, local, SIDE_LOCAL, err))
		return false;
	for (size_t i = 0; i < record->count && count < PRESUMED_FILES_MAX; i++) {
		struct record_row *row = &record->items[i];

		if (may_be_presumed(row) && row->seen[SIDE_LOCAL].hashed &&
			!record_row_holds_base(row, SIDE_LOCAL)) {
			record_row_update(row,
				(struct record_event){
					.kind = RECORD_PRESUMED, .side = SIDE_REMOTE});
			count++;
		}
	}
	return true;
}

static void forget_hashes(struct record *record)
{
	for (size_t i = 0; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		for (enum side side = SIDE_LOCAL; row->run.active && side < SIDE_COUNT; side++)
			if (row->seen[side].stamp.type == STAMP_FILE)
				record_row_update(row,
					(struct record_event){.kind = RECORD_HASHED,
						.side = side,
						.entry = &(struct listing_entry){0}});
	}
}

static bool hash_side(struct hashing *h, enum side side, struct error *err)
{
	for (size_t i = 0; i < h->record->count; i++)
		h->record->items[i].run.wants_hash = wants_hash(h, &h->record->items[i], side);
	return hash_wanted(h->record, h->trees[side], side, err);
}

bool hash_needed(struct record *record, struct tree *const trees[SIDE_COUNT], enum side source,
	bool checksum, struct error *err)
{
	struct hashing h = {
		.record = record, .trees = trees, .source = source, .checksum = checksum};

	if (checksum)
		forget_hashes(record);

	const bool ok = hash_side(&h, side_other(source), err) && hash_side(&h, source, err);

	map_free(&h.target_sizes);
	return ok;
}
