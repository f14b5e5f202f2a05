/* Matching the files to send with the target's files, by their hashes. */
#include "sync/plan/reuse_content.h"

#include <stdlib.h>

#include "ccsync/base/map.h"

/* A copy of less than this saves nothing. */
enum { COPY_BYTES_MIN = 4096 };

/* The target's files by content. `next` chains the rows that have the same. */
struct content_index {
	struct map removed, staying;
	int32_t *next;
};

static void index_target(const struct record *record, enum side source,
	const struct plan_step *steps, struct content_index *index)
{
	for (size_t i = record->count; i-- > 0;) {
		const struct record_row *row = &record->items[i];
		const struct record_seen *theirs = &row->seen[side_other(source)];
		size_t first = 0;

		/* A file that a folder replaces is gone before the copies. */
		if (!row->run.active || theirs->stamp.type != STAMP_FILE || !theirs->hashed ||
			row->seen[source].stamp.type == STAMP_FOLDER)
			continue;
		if (steps[i].action == PLAN_REMOVE && !row->history.disputed) {
			const bool more = map_get(
				&index->removed, &theirs->hash, sizeof(theirs->hash), &first);

			index->next[i] = more ? (int32_t)first : PLAN_NO_ROW;
			map_put(&index->removed, &theirs->hash, sizeof(theirs->hash), i);
		}
		/* A removal that is not a move is carried out before the copies. */
		if (steps[i].action != PLAN_REMOVE)
			map_put(&index->staying, &theirs->hash, sizeof(theirs->hash), i);
	}
}

static void find_reuse(const struct record_seen *ours, struct content_index *index,
	struct plan_step *steps, struct plan_step *step)
{
	size_t found = 0;

	if (map_get(&index->removed, &ours->hash, sizeof(ours->hash), &found)) {
		step->move = steps[found].action == PLAN_REMOVE;
		if (step->move)
			steps[found] = plan_step_of(PLAN_MOVED);
		if (step->move && index->next[found] != PLAN_NO_ROW)
			map_put(&index->removed, &ours->hash, sizeof(ours->hash),
				(size_t)index->next[found]);
	} else if (!map_get(&index->staying, &ours->hash, sizeof(ours->hash), &found)) {
		return;
	}
	if (step->move || ours->stamp.size >= COPY_BYTES_MIN)
		step->reuse = (int32_t)found;
}

/* Whether a folder can be replaced is known only once the moves are, so no move leads into its
 * place. */
static bool can_reuse(const struct record_row *row, const struct plan_step *step, enum side source)
{
	const struct record_seen *theirs = &row->seen[side_other(source)];

	return step->action == PLAN_SEND && row->seen[source].stamp.type == STAMP_FILE &&
		row->seen[source].hashed && theirs->stamp.type != STAMP_FOLDER &&
		!theirs->presumed_base;
}

void reuse_content(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps)
{
	struct content_index index = {0};

	for (size_t i = 0; i < record->count; i++) {
		if (!can_reuse(&record->items[i], &steps[i], policy->source))
			continue;
		if (index.next == NULL) {
			index.next = xcalloc(record->count, sizeof(*index.next));
			index_target(record, policy->source, steps, &index);
		}
		find_reuse(&record->items[i].seen[policy->source], &index, steps, &steps[i]);
	}
	map_free(&index.removed);
	map_free(&index.staying);
	free(index.next);
}
