/* The last day's removals count with this push's, so that many small ones are held too. */
#include "sync/plan/hold_removals.h"

#include "ccsync/os/clock.h"

static bool is_too_much(const struct record *record, const struct plan_step *steps, int64_t now)
{
	uint64_t files = 0, bytes = 0, pushed = 0;

	for (size_t i = 0; i < record->removals.count; i++) {
		const struct record_removal *earlier = &record->removals.items[i];

		if (earlier->time > now - SECONDS_PER_DAY) {
			files += earlier->files;
			bytes += earlier->bytes;
		}
	}
	pushed = files;
	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if (row->base.type == STAMP_FOLDER || !row->history.sent)
			continue;
		pushed++;
		if (steps[i].action == PLAN_REMOVE) {
			files++;
			bytes += row->base.size;
		}
	}
	return bytes > HOLD_REMOVALS_BYTES ||
		(files > HOLD_REMOVALS_FILES_MIN && files * 2 > pushed);
}

static enum plan_action decide(
	const struct record_row *row, const struct plan_policy *policy, bool too_much)
{
	if (policy->keep_held)
		return PLAN_LEAVE;
	if (policy->delete_held)
		return PLAN_REMOVE;
	if (policy->defer)
		return PLAN_NONE;
	if (too_much || row->history.held || (row->history.disputed && !policy->force))
		return PLAN_HOLD;
	return PLAN_REMOVE;
}

void hold_removals(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps)
{
	const bool too_much = is_too_much(record, steps, policy->now);

	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if (steps[i].action == PLAN_REMOVE &&
			(row->base.type != STAMP_FOLDER || policy->keep_held))
			steps[i].action = decide(row, policy, too_much);
	}
	/* A folder stays, and stays on the record, while a removal inside it is put off. */
	for (size_t i = record->count; i-- > 1;) {
		const struct record_row *row = &record->items[i];
		const bool put_off = steps[i].action == PLAN_HOLD ||
			(steps[i].action == PLAN_NONE && row->run.active);

		if (put_off && steps[row->parent].action == PLAN_REMOVE)
			steps[row->parent].action = PLAN_NONE;
	}
}
