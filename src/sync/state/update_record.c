/* Which event each step of a plan is for its row. record_row.c says what the events do. */
#include "sync/state/update_record.h"

#include "ccsync/os/clock.h"
#include "ccsync/sync/state/results.h"
#include "ccsync/transfer/delta_basis.h"

/* So that no push, to any remote, sends back what a pull that is then killed had created. */
static bool before_pull(struct sync_state *state, const struct plan *plan, struct error *err)
{
	for (size_t i = 0; i < state->record.count; i++) {
		struct record_row *row = &state->record.items[i];

		if (plan->steps[i].action != PLAN_SEND)
			continue;
		row->run.result =
			!row->history.sent && row->seen[SIDE_LOCAL].stamp.type == STAMP_ABSENT;
		if (row->run.result)
			sync_state_set_result(state, row->path, RESULTS_ANY_VERSION);
	}
	return sync_state_save_results(state, err);
}

/*
 * Saves which links were followed, what was named, and that another checkout had pushed, since this
 * one's lease replaces the only sign of that.
 */
static bool before_push(struct sync_state *state, const struct plan *plan, struct error *err)
{
	bool changed = state->ownership.other_checkout;

	for (size_t i = 1; i < state->record.count; i++) {
		struct record_row *row = &state->record.items[i];
		const enum plan_action action = plan->steps[i].action;
		const struct record_history before = row->history;

		/* A named file stays named, though the cluster's edit of it is kept for now. */
		if (action == PLAN_SEND || action == PLAN_KEEP)
			record_row_update(row, (struct record_event){.kind = RECORD_WILL_SEND});
		else if (action == PLAN_AGREE)
			record_row_update(row, (struct record_event){.kind = RECORD_WILL_AGREE});
		changed = changed || !record_history_equal(before, row->history);
	}
	return changed ? sync_state_save(state, err) : sync_state_save_results(state, err);
}

bool update_record_before(struct sync_state *state, const struct plan *plan, struct error *err)
{
	return plan->source == SIDE_LOCAL ? before_push(state, plan, err)
					  : before_pull(state, plan, err);
}

/* Its chunk list goes with it. */
static void forget(const struct sync_state *state, struct record_row *row)
{
	if (row->base.type == STAMP_FILE && row->base.size >= DELTA_BASIS_KEPT_BYTES_MIN)
		delta_basis_store_chunks(
			state->chunk_folder, row->path, (struct hash){0}, (struct reader){0});
	record_row_update(row, (struct record_event){.kind = RECORD_FORGOTTEN});
}

static void after_send(struct sync_state *state, const struct plan *plan, size_t index,
	const struct change *change)
{
	const struct plan_step *step = &plan->steps[index];
	struct record_row *row = &state->record.items[index];

	if (row->run.result && plan->source == SIDE_REMOTE && change->fault != FAULT_NONE)
		sync_state_drop_result(state, row->path);
	if (change->fault != FAULT_NONE)
		return;
	record_row_update(row,
		(struct record_event){.kind = RECORD_SENT,
			.source = plan->source,
			.change = change,
			.other = step->move ? &state->record.items[step->reuse] : NULL});
	if (change->kind == CHANGE_MOVE)
		forget(state, &state->record.items[step->reuse]);
}

/* An edit of a result goes to the remotes that gave this version of it. */
static void note_pulled(struct sync_state *state, const struct record_row *row)
{
	if (row->run.result || sync_state_is_result(state, row->path))
		sync_state_set_result(state, row->path, row->base.hash);
}

static void after_removal(const struct sync_state *state, struct record_row *row, enum fault fault,
	bool another_round, struct record_removal *removed)
{
	const bool folder = row->base.type == STAMP_FOLDER;

	if (fault == FAULT_NONE) {
		removed->files += !folder;
		removed->bytes += row->base.size;
	}
	/* What the cluster put in a folder keeps it there. Only this run tries again. */
	if (fault == FAULT_NONE || (folder && fault == FAULT_NOT_EMPTY && !another_round))
		forget(state, row);
}

/* Without its row, a file that the user later makes there would pass for an unedited result. */
static void drop_forgotten_results(struct sync_state *state)
{
	for (size_t i = 0; i < state->record.count; i++) {
		const struct record_row *row = &state->record.items[i];

		if (row->run.forgotten && row->seen[SIDE_LOCAL].stamp.type == STAMP_ABSENT &&
			sync_state_is_result(state, row->path))
			sync_state_drop_result(state, row->path);
	}
}

/* Adds to the removals of the last day, and drops the older ones. */
static void add_removal(struct record *record, struct record_removal removed)
{
	size_t kept = 0;

	for (size_t i = 0; i < record->removals.count; i++)
		if (record->removals.items[i].time > removed.time - SECONDS_PER_DAY)
			record->removals.items[kept++] = record->removals.items[i];
	record->removals.count = kept;
	if (removed.files > 0)
		*ARRAY_PUSH(&record->removals) = removed;
}

void update_record_after(struct sync_state *state, const struct plan *plan,
	const struct change *const *done, struct update_record_options options)
{
	struct record_removal removed = {.time = clock_wall_seconds()};

	for (size_t i = 0; i < state->record.count; i++) {
		struct record_row *row = &state->record.items[i];
		const enum plan_action action = plan->steps[i].action;
		const struct hash earlier = row->base.hash;

		/* The root's row notes whether the project was ever pushed as a whole. */
		if (plan->source == SIDE_LOCAL && (i > 0 || options.whole_project))
			record_row_update(row, (struct record_event){.kind = RECORD_PUSH_ENDED});
		if (action == PLAN_SEND)
			after_send(state, plan, i, done[i]);
		else if (action == PLAN_REMOVE)
			after_removal(state, row, done[i]->fault, options.another_round, &removed);
		else if (action == PLAN_MODE && done[i]->fault == FAULT_NONE)
			record_row_update(row,
				(struct record_event){.kind = RECORD_MODE_SENT,
					.source = plan->source,
					.change = done[i]});
		else if (action == PLAN_AGREE)
			record_row_update(row,
				(struct record_event){
					.kind = RECORD_AGREED, .source = plan->source});
		else if (action == PLAN_HOLD)
			record_row_update(row, (struct record_event){.kind = RECORD_HELD});
		else if (action == PLAN_LEAVE || action == PLAN_FORGET)
			forget(state, row);
		if (plan->source == SIDE_REMOTE &&
			(action == PLAN_SEND ? done[i]->fault == FAULT_NONE
					     : !hash_equal(earlier, row->base.hash)))
			note_pulled(state, row);
	}
	drop_forgotten_results(state);
	if (options.removals_agreed)
		removed.files = 0;
	add_removal(&state->record, removed);
}
