/* All the folders count together, since it is the length of the push that matters. */
#include "sync/plan/hold_purged.h"

#include "ccsync/base/path.h"

static bool was_purged(const struct record_row *row, const struct plan_step *step,
	const struct strlist *on_scratch, const struct strlist *named)
{
	return step->action == PLAN_SEND && step->reuse == PLAN_NO_ROW &&
		row->base.type == STAMP_FILE && row->seen[SIDE_REMOTE].stamp.type == STAMP_ABSENT &&
		record_row_holds_base(row, SIDE_LOCAL) && path_below_any(row->path, on_scratch) &&
		!path_below_any(row->path, named);
}

void hold_purged(const struct record *record, const struct strlist *on_scratch,
	const struct strlist *named, struct plan_step *steps)
{
	struct strlist inside = {0};
	uint64_t bytes = 0;

	for (size_t i = 0; named != NULL && i < named->count; i++)
		if (path_below_any(named->items[i], on_scratch))
			strlist_add(&inside, named->items[i]);
	for (size_t i = 0; i < record->count; i++)
		if (was_purged(&record->items[i], &steps[i], on_scratch, &inside))
			bytes += record->items[i].base.size;
	for (size_t i = 0; bytes > HOLD_PURGED_BYTES && i < record->count; i++) {
		if (was_purged(&record->items[i], &steps[i], on_scratch, &inside)) {
			steps[i].action = PLAN_HOLD;
			steps[i].purged = true;
		}
	}
	strlist_free(&inside);
}
