/* Hashing the files on whose content the plan depends, and no others. */
#include <stdlib.h>

#include "ccsync/base/map.h"
#include "ccsync/sync/round.h"

/* Hashing a larger file over SFTP, to learn whether to fetch it, would double its download. */
enum { HASH_BY_DOWNLOAD_BYTES_MAX = 4 << 20 };

/* The sizes of the target's files, since a new file of such a size may be one of them. */
static void list_sizes(const struct round *round, struct map *sizes)
{
	for (size_t i = 0; i < round->record.count; i++) {
		const struct record_row *row = &round->record.items[i];
		const struct seen *theirs = &row->seen[round->target];

		if ((row->flags & ROW_ACTIVE) && theirs->stamp.type == ENTRY_FILE && theirs->hashed)
			map_put(sizes, &theirs->stamp.size, sizeof(theirs->stamp.size), i);
	}
}

static bool wants_hash(
	const struct round *round, const struct record_row *row, enum side side, struct map *sizes)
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
	if (side == SIDE_LOCAL && sizes->capacity == 0) {
		map_put(sizes, "", 0, 0);
		list_sizes(round, sizes);
	}
	return map_get(sizes, &seen->stamp.size, sizeof(seen->stamp.size), NULL);
}

bool look_hash(struct round *round, enum side side, struct error *err)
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
