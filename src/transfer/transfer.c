/* The executor: an attempt at all changes, then plain ones at those that did not verify. */
#include "ccsync/transfer/transfer.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "transfer/attempt.h"

enum { RETRIES = 2 };
static const double PAUSE_FOR_WRITER_SECONDS = 0.1;

static bool wants_retry(const struct transfer *transfer, const struct change *change)
{
	const enum fault fault = change->fault;

	if (change->kind == CHANGE_FILE)
		return fault == FAULT_MISMATCH || fault == FAULT_UNSTABLE;
	return transfer->resend && (change->kind == CHANGE_COPY || change->kind == CHANGE_MOVE) &&
		fault != FAULT_NONE && fault != FAULT_SKIPPED && !fault_is_full(fault);
}

static int compare_pointed_paths(const void *a, const void *b)
{
	return path_compare((*(struct change *const *)a)->path, (*(struct change *const *)b)->path);
}

static bool retry(const struct transfer *transfer, struct error *err)
{
	struct {
		struct change **items;
		size_t count, capacity;
	} failed = {0};
	struct changes again = {0};
	bool unstable = false;

	for (size_t i = 0; i < transfer->changes->count; i++)
		if (wants_retry(transfer, &transfer->changes->items[i]))
			*ARRAY_PUSH(&failed) = &transfer->changes->items[i];
	array_sort(failed.items, failed.count, sizeof(struct change *), compare_pointed_paths);
	for (size_t i = 0; i < failed.count; i++) {
		struct change *change = ARRAY_PUSH(&again);

		*change = *failed.items[i];
		log_verbose("%s: %s; sending it whole", change->path, fault_text(change->fault));
		unstable = unstable || change->fault == FAULT_UNSTABLE;
		if (change->kind != CHANGE_FILE) {
			change->kind = CHANGE_FILE;
			change->from = NULL;
			change->from_expect = (struct stamp){0};
		}
	}
	if (unstable)
		clock_sleep(PAUSE_FOR_WRITER_SECONDS);

	const bool ok = failed.count == 0 || attempt_run(transfer, &again, ATTEMPT_RETRY, err);
	for (size_t i = 0; i < failed.count; i++)
		*failed.items[i] = again.items[i];
	free(again.items);
	free(failed.items);
	return ok;
}

bool transfer_run(struct transfer *transfer, struct error *err)
{
	const uint64_t before = meter_traffic(transfer->source) + meter_traffic(transfer->target);
	bool ok = attempt_run(transfer, transfer->changes, ATTEMPT_FIRST, err);

	for (int i = 0; ok && i < RETRIES; i++)
		ok = retry(transfer, err);
	transfer->wire_bytes =
		meter_traffic(transfer->source) + meter_traffic(transfer->target) - before;
	transfer->content_bytes = 0;
	for (size_t i = 0; i < transfer->changes->count; i++) {
		const struct change *change = &transfer->changes->items[i];

		if (change->kind == CHANGE_FILE && change->fault == FAULT_NONE)
			transfer->content_bytes += change->size;
	}
	return ok;
}

bool transfer_error(const struct transfer *transfer, const struct change *change, struct error *err)
{
	if (change->source_fault)
		return tree_error(transfer->source, change->fault, "read",
			change->from != NULL ? change->from : change->path, err);
	return tree_error(
		transfer->target, change->fault, change_verb(change->kind), change->path, err);
}
