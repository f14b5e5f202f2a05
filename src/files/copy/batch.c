/* Copies the sources that share a tree: scan, plan, apply. */
#include "ccsync/files/copy/batch.h"

#include <stdlib.h>

#include "ccsync/files/copy/state.h"
#include "ccsync/transfer/growth.h"

static void mark_new_folders(const struct copy_batch *batch, bool unfinished)
{
	const struct location root = {batch->request->target.remote, batch->target->root};

	for (size_t i = 0; i < batch->items.count; i++) {
		const struct copy_item *item = &batch->items.items[i];

		if (item->top && item->source.type == ENTRY_FOLDER &&
			(item->resumed || item->verdict == COPY_WRITE))
			copy_mark_unfinished(
				&(struct copy_route){batch->source, item->from, &root, item->to},
				unfinished);
	}
}

static bool was_cut_short(const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		if (changes->items[i].fault == FAULT_SKIPPED ||
			fault_is_full(changes->items[i].fault))
			return true;
	return false;
}

/* What an interrupted copy has sent would count twice, so its continuation is not judged. */
static bool check_room(
	const struct copy_batch *batch, const struct changes *changes, struct error *err)
{
	const struct copy_request *request = batch->request;
	const struct growth growth = growth_of(changes, NULL);

	return request->fits == NULL ||
		copy_has_leftovers(request->target.remote, batch->target->root) ||
		request->fits(request->admit_context, batch->target->root, growth.bytes,
			growth.files, err);
}

static bool apply(struct copy_batch *batch, struct changes *changes, struct error *err)
{
	const struct copy_request *request = batch->request;
	struct transfer transfer = {
		.source = batch->source,
		.target = batch->target,
		.changes = changes,
		.meter = batch->meter,
		.durable = batch->policy.download,
	};

	mark_new_folders(batch, true);
	if (!copy_transfer(&transfer, request->target.remote, err))
		return false;
	if (!was_cut_short(changes))
		mark_new_folders(batch, false);
	copy_report_plan(batch);
	copy_report_transfer(batch->report, &transfer);
	return true;
}

static bool plan_and_apply(struct copy_batch *batch, struct error *err)
{
	struct changes changes = {0};
	struct copy_pace pace;

	batch->meter = copy_pace_start(&pace, batch);
	batch->policy.hash_in_place = batch->source->deltas && batch->target->deltas;

	bool ok = copy_compare(batch, err);
	if (ok) {
		copy_plan(&batch->items, &batch->policy, &changes);
		ok = check_room(batch, &changes, err) && apply(batch, &changes, err);
	}
	batch->meter = (struct meter){0};
	free(changes.items);
	return ok;
}

bool copy_batch_run(const struct copy_batch *wanted, struct error *err)
{
	struct copy_batch batch = *wanted;

	batch.policy = (struct copy_policy){
		.preserve = batch.request->preserve,
		.download =
			batch.operands[0].remote != NULL && batch.request->target.remote == NULL,
	};

	bool ok = copy_gather(&batch, err);
	if (ok && batch.items.count > 0)
		ok = copy_can_pour(&batch)
			? copy_pour(&batch, err)
			: copy_survey(&batch, err) && plan_and_apply(&batch, err);

	tree_free(batch.source);
	tree_free(batch.target);
	free(batch.items.items);
	listing_free(&batch.found);
	arena_free(&batch.strings);
	return ok;
}
