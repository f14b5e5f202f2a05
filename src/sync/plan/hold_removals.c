/* The last day's removals count with this push's, so that many small ones are held too. */
#include "sync/plan/hold_removals.h"

#include "ccsync/os/clock.h"

static bool is_named_data(const struct record_row *row)
{
	return row->run.in_named_folder && row->run.needs_naming;
}

void hold_removals_before_moves(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps)
{
	for (size_t i = 0; i < record->count && !policy->delete_held; i++) {
		const struct record_row *row = &record->items[i];

		if (steps[i].action != PLAN_REMOVE)
			continue;
		if (policy->keep_held)
			steps[i].action = PLAN_LEAVE;
		else if (row->base.type != STAMP_FOLDER &&
			(row->history.held || is_named_data(row) ||
				(row->history.disputed && !policy->force)))
			steps[i].action = PLAN_HOLD;
	}
}

static bool is_too_much(const struct record *record, const struct plan_step *steps, int64_t now)
{
	uint64_t files = 0, bytes = 0, pushed = 0;
	bool any = false;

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
		any |= steps[i].action == PLAN_REMOVE;
		if (steps[i].action == PLAN_REMOVE ||
			(steps[i].action == PLAN_HOLD && !row->run.ignored &&
				!is_named_data(row))) {
			files++;
			bytes += row->base.size;
		}
	}
	return any &&
		(bytes > HOLD_REMOVALS_BYTES ||
			(files > HOLD_REMOVALS_FILES_MIN && files * 2 > pushed));
}

void hold_removals_after_moves(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps)
{
	const bool too_much = !policy->delete_held && is_too_much(record, steps, policy->now);

	for (size_t i = 0; i < record->count; i++) {
		struct plan_step *step = &steps[i];
		const bool removes =
			step->action == PLAN_REMOVE && record->items[i].base.type != STAMP_FOLDER;

		/* A file that seems to have moved may be one of those that the user wants kept. */
		step->move = step->move && !too_much;
		if (too_much && (removes || step->action == PLAN_MOVED))
			step->action = PLAN_HOLD;
		if (policy->defer && !policy->delete_held && (removes || step->action == PLAN_HOLD))
			step->action = PLAN_NONE;
	}
	/* A folder stays, and stays on the record, while a removal inside it is put off. */
	for (size_t i = record->count; i-- > 1;) {
		const struct record_row *row = &record->items[i];
		const bool put_off = steps[i].action == PLAN_HOLD ||
			(steps[i].action == PLAN_NONE && row->run.active);
		enum plan_action *folder = &steps[row->parent].action;

		if (put_off && (*folder == PLAN_REMOVE || *folder == PLAN_LEAVE))
			*folder = PLAN_NONE;
	}
}
