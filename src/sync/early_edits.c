/* The planner decides on the record alone, and the helper checks what that took for granted. */
#include "sync/early_edits.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/sync/tidy.h"
#include "sync/observe/hash_needed.h"
#include "sync/plan/step_changes.h"
#include "sync/report.h"

/* What is sent in vain if the condition fails. It is far below any check for room. */
enum { EARLY_FILES_MAX = 64, EARLY_BYTES_MAX = 1 << 20 };

/* Links to scratch, journals and a running pull are all settled only after the answer. */
static bool is_plain_push(const struct observation *o)
{
	const struct sync_options *options = o->options;
	const struct tree *remote = o->trees[SIDE_REMOTE];

	return o->first_round && remote->stream != NULL && remote->hashes_in_place &&
		!options->dry_run && !options->checksum && !options->force &&
		options->paths == NULL && !sync_options_settle(options) && !o->incomplete &&
		(options->on_scratch == NULL || options->on_scratch->count == 0) &&
		o->state->being_pulled.count == 0 && o->state->journals[SIDE_LOCAL]->count == 0 &&
		o->state->journals[SIDE_REMOTE]->count == 0 && options->may_send_early != NULL;
}

/* New content for a file that push looks after, with nothing else about it changed. */
static bool is_edit(const struct record_row *row)
{
	const struct stamp *here = &row->seen[SIDE_LOCAL].stamp,
			   *there = &row->seen[SIDE_REMOTE].stamp;

	return here->type == STAMP_FILE && there->type == STAMP_FILE && !there->coarse &&
		here->mode == row->base.mode[SIDE_LOCAL] && row->history.pushed &&
		!row->history.disputed && !row->run.needs_naming;
}

/* False if anything else is to be done, since that takes a second round trip anyway. */
static bool plan_edits(const struct record *record, struct plan_step *steps)
{
	const struct plan_policy policy = {.source = SIDE_LOCAL, .removes = true};
	uint64_t files = 0, bytes = 0;

	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if (!row->run.active)
			continue;

		const struct plan_step step = plan_decide(row, &policy);
		if (step.action == PLAN_AGREE || step.action == PLAN_KEEP)
			continue;
		bytes += row->seen[SIDE_LOCAL].stamp.size;
		if (step.action != PLAN_SEND || !is_edit(row) || ++files > EARLY_FILES_MAX ||
			bytes > EARLY_BYTES_MAX)
			return false;
		steps[i] = step;
	}
	return files > 0;
}

/* No other checkout has come, and the files whose stamps prove nothing still have their content. */
static void add_conditions(
	const struct observation *o, const struct changes *changes, struct listing *entries)
{
	const char *lease = o->state->ownership.lease;

	(void)listing_add_path(entries, TREE_LEASE);
	*ARRAY_PUSH(entries) = (struct listing_entry){.path = TREE_OWNER,
		.stamp.type = STAMP_LINK,
		.hash = hash_of(lease, strlen(lease))};
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];

		if (change->expect.racy)
			*ARRAY_PUSH(entries) = (struct listing_entry){.path = change->path,
				.stamp = change->expect,
				.hash = change->expect_hash};
	}
}

static bool send_changes(const struct observation *o, struct changes *changes,
	struct tree_condition *condition, struct error *err)
{
	struct transfer transfer = {.source = o->trees[SIDE_LOCAL],
		.target = o->trees[SIDE_REMOTE],
		.changes = changes,
		.journal = o->state->journals[SIDE_REMOTE],
		.chunk_folder = o->state->chunk_folder,
		.lease = o->state->ownership.lease,
		.meter = o->options->meter};

	add_conditions(o, changes, &condition->entries);
	transfer.target->condition = condition;

	const bool ok = tidy_transfer(o->state->pair, &transfer, err);
	transfer.target->condition = NULL;
	o->report->content_bytes += transfer.content_bytes;
	o->report->wire_bytes += transfer.wire_bytes;
	listing_free(&condition->entries);
	return ok;
}

bool early_edits_send(const struct observation *o, struct changes *sent, struct error *err)
{
	struct record *record = o->record;
	struct tree_condition condition = {0};

	if (!is_plain_push(o))
		return true;
	/* The plan needs these hashes anyway, and here they are made while the question travels. */
	for (size_t i = 0; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		row->run.wants_hash = row->run.active && plan_needs_hash(row, SIDE_LOCAL);
	}
	if (!hash_wanted(record, o->trees[SIDE_LOCAL], SIDE_LOCAL, err))
		return false;

	const struct plan plan = {
		.source = SIDE_LOCAL, .steps = xcalloc(record->count, sizeof(struct plan_step))};
	if (plan_edits(record, plan.steps) &&
		o->options->may_send_early(o->options->context, &condition.resolved))
		step_changes_make(record, &plan, sent);
	free(plan.steps);
	return sent->count == 0 || send_changes(o, sent, &condition, err);
}

void early_edits_finish(const struct observation *o, struct changes *sent)
{
	for (size_t i = 0; i < sent->count; i++) {
		const struct change *change = &sent->items[i];
		struct record_row *row = record_find(o->record, change->path);

		if (change->fault != FAULT_NONE)
			continue;
		sync_report_add(o->report,
			(struct sync_item){.outcome = SYNC_UPDATED,
				.path = change->path,
				.type = STAMP_FILE,
				.size = change->size,
				.trashed = change->trash,
				.pushed = row->history.sent});
		record_row_update(row,
			(struct record_event){
				.kind = RECORD_SENT, .source = SIDE_LOCAL, .change = change});
	}
	free(sent->items);
	*sent = (struct changes){0};
}
