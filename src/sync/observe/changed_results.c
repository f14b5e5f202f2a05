/* A job would read the cluster's version of a pulled file, though the push plans nothing for it. */
#include "sync/observe/changed_results.h"

#include "ccsync/os/clock.h"
#include "sync/observe/hash_needed.h"
#include "sync/report.h"

/* A larger one goes by its size and mtime, so that no push reads a checkpoint. */
enum { HASHED_BYTES_MAX = 1 << 20 };

static bool is_large(const struct record_row *row)
{
	return row->base.size > HASHED_BYTES_MAX;
}

void changed_results_list(const struct record *record, struct listing *listing)
{
	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if (row->run.result && row->run.active_if_edited && !row->run.active)
			*ARRAY_PUSH(listing) = is_large(row)
				? (struct listing_entry){.path = row->path}
				: record_row_entry(row, SIDE_REMOTE);
	}
}

static bool has_changed(const struct record_row *row, const struct stamp *now)
{
	const struct stamp *seen = &row->seen[SIDE_REMOTE].stamp;

	if (now->type == STAMP_ABSENT || now->type == STAMP_UNKNOWN ||
		row->seen[SIDE_REMOTE].fault != FAULT_NONE)
		return false;
	return !record_row_holds_base(row, SIDE_REMOTE) ||
		(is_large(row) &&
			(now->size != seen->size ||
				now->mtime_ns / NS_PER_SECOND != seen->mtime_ns / NS_PER_SECOND));
}

bool changed_results_report(
	const struct observation *o, const struct listing *listing, struct error *err)
{
	for (size_t i = 0; i < listing->count; i++) {
		const struct listing_entry *entry = &listing->items[i];
		struct record_row *row = record_find(o->record, entry->path);

		if (!is_large(row)) {
			record_observe(o->record, row, SIDE_REMOTE, entry);
			row->run.wants_hash = entry->stamp.size == row->base.size;
		}
	}
	if (listing->count > 0 && !hash_wanted(o->record, o->trees[SIDE_REMOTE], SIDE_REMOTE, err))
		return false;
	for (size_t i = 0; i < listing->count; i++) {
		const struct record_row *row = record_find(o->record, listing->items[i].path);

		if (has_changed(row, &listing->items[i].stamp))
			sync_report_add(o->report,
				(struct sync_item){.outcome = SYNC_EDITED,
					.path = row->path,
					.type = row->base.type,
					.size = row->base.size,
					.remedy = SYNC_REMEDY_EDIT});
	}
	return true;
}
