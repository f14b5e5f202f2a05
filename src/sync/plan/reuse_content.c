/* Content that the target already has is moved or copied there, not sent. */
#include <stdlib.h>

#include "ccsync/base/map.h"
#include "ccsync/sync/plan/plan.h"

/* A copy of less than this saves nothing. */
enum { COPY_BYTES_MIN = 4096 };

/* The target's files by content. `next` chains the rows that have the same. */
struct stock {
	struct map removed, staying;
	int32_t *next;
};

static void take_stock(const struct record *record, enum side source, const struct plan_step *steps,
	struct stock *stock)
{
	for (size_t i = record->count; i-- > 0;) {
		const struct record_row *row = &record->items[i];
		const struct seen *theirs = &row->seen[side_other(source)];
		size_t first = 0;

		/* A file that gives way to a folder is gone before the copies. */
		if (!(row->flags & ROW_ACTIVE) || theirs->stamp.type != ENTRY_FILE ||
			!theirs->hashed || row->seen[source].stamp.type == ENTRY_FOLDER)
			continue;
		if (steps[i].action == ACTION_REMOVE && !(row->flags & ROW_DISPUTED)) {
			const bool more = map_get(
				&stock->removed, &theirs->hash, sizeof(theirs->hash), &first);

			stock->next[i] = more ? (int32_t)first : NO_ROW;
			map_put(&stock->removed, &theirs->hash, sizeof(theirs->hash), i);
		}
		/* A removal that is not a move is carried out before the copies. */
		if (steps[i].action != ACTION_REMOVE)
			map_put(&stock->staying, &theirs->hash, sizeof(theirs->hash), i);
	}
}

static void find_reuse(const struct seen *ours, struct stock *stock, struct plan_step *steps,
	struct plan_step *step)
{
	size_t found = 0;

	if (map_get(&stock->removed, &ours->hash, sizeof(ours->hash), &found)) {
		step->move = steps[found].action == ACTION_REMOVE;
		if (step->move)
			steps[found] = (struct plan_step){ACTION_MOVED, NO_ROW};
		if (step->move && stock->next[found] != NO_ROW)
			map_put(&stock->removed, &ours->hash, sizeof(ours->hash),
				(size_t)stock->next[found]);
	} else if (!map_get(&stock->staying, &ours->hash, sizeof(ours->hash), &found)) {
		return;
	}
	if (step->move || ours->stamp.size >= COPY_BYTES_MIN)
		step->reuse = (int32_t)found;
}

/* Whether a folder makes way is known only once the moves are, so no move leads into its place. */
static bool can_reuse(const struct record_row *row, const struct plan_step *step, enum side source)
{
	return step->action == ACTION_SEND && row->seen[source].stamp.type == ENTRY_FILE &&
		row->seen[source].hashed && !plan_replaces_folder(row, step, source);
}

void plan_reuse(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps)
{
	struct stock stock = {0};

	for (size_t i = 0; i < record->count; i++) {
		if (!can_reuse(&record->items[i], &steps[i], policy->source))
			continue;
		if (stock.next == NULL) {
			stock.next = xcalloc(record->count, sizeof(*stock.next));
			take_stock(record, policy->source, steps, &stock);
		}
		find_reuse(&record->items[i].seen[policy->source], &stock, steps, &steps[i]);
	}
	map_free(&stock.removed);
	map_free(&stock.staying);
	free(stock.next);
}
