/* Git is asked first, so the cluster hashes only files that have the size of a committed version.
 */
#include "sync/observe/known_versions.h"

#include "ccsync/select/history.h"
#include "sync/observe/hash_needed.h"
#include "sync/plan/plan.h"

static bool is_in_question(const struct record_row *row)
{
	const enum stamp_type there = row->seen[SIDE_REMOTE].stamp.type;

	return row->run.active && row->run.tracked &&
		(there == STAMP_FILE || there == STAMP_LINK) &&
		(row->history.disputed || row->base.type == STAMP_ABSENT) &&
		plan_decide(row, &(struct plan_policy){.source = SIDE_LOCAL}).action ==
		PLAN_CONFLICT;
}

bool known_versions_find(const struct observation *o, struct error *err)
{
	struct record *record = o->record;
	struct listing files = {0}, versions = {0};

	for (size_t i = 0; i < record->count; i++)
		if (is_in_question(&record->items[i]))
			*ARRAY_PUSH(&files) = record_row_entry(&record->items[i], SIDE_REMOTE);
	history_find_versions(o->state->pair->root, &files, &versions);
	for (size_t i = 0; i < versions.count; i++)
		record_find(record, versions.items[i].path)->run.wants_hash = true;

	const bool ok = hash_wanted(record, o->trees[SIDE_REMOTE], SIDE_REMOTE, err);
	for (size_t i = 0; ok && i < versions.count; i++) {
		struct record_row *row = record_find(record, versions.items[i].path);
		const struct record_seen *there = &row->seen[SIDE_REMOTE];

		row->run.known_version |=
			there->hashed && hash_equal(there->hash, versions.items[i].hash);
	}
	listing_free(&versions);
	listing_free(&files);
	return ok;
}
