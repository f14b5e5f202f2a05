/* Large removals wait for the user: people delete data from a laptop because the cluster has it. */
#include "ccsync/os/clock.h"
#include "ccsync/sync/plan/plan.h"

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

		if (row->base.type == ENTRY_FOLDER || !(row->flags & ROW_SENT))
			continue;
		pushed++;
		if (steps[i].action == ACTION_REMOVE) {
			files++;
			bytes += row->base.size;
		}
	}
	return bytes > HOLD_BYTES || (files > HOLD_FILES_MIN && files * 2 > pushed);
}

static enum plan_action judge(
	const struct record_row *row, const struct plan_policy *policy, bool too_much)
{
	if (policy->keep_held)
		return ACTION_LEAVE;
	if (policy->delete_held)
		return ACTION_REMOVE;
	if (policy->defer)
		return ACTION_NONE;
	if (too_much || (row->flags & ROW_HELD) || ((row->flags & ROW_DISPUTED) && !policy->force))
		return ACTION_HOLD;
	return ACTION_REMOVE;
}

void plan_hold(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps)
{
	const bool too_much = is_too_much(record, steps, policy->now);

	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if (steps[i].action == ACTION_REMOVE &&
			(row->base.type != ENTRY_FOLDER || policy->keep_held))
			steps[i].action = judge(row, policy, too_much);
	}
	/* A folder stays, and stays on the record, while a removal inside it is put off. */
	for (size_t i = record->count; i-- > 1;) {
		const struct record_row *row = &record->items[i];
		const bool put_off = steps[i].action == ACTION_HOLD ||
			(steps[i].action == ACTION_NONE && (row->flags & ROW_ACTIVE));

		if (put_off && steps[row->parent].action == ACTION_REMOVE)
			steps[row->parent].action = ACTION_NONE;
	}
}
