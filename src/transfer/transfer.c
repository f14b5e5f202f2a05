/* The executor: an attempt at all changes, then plain ones at those that did not verify. */
#include "ccsync/transfer/transfer.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "transfer/attempt.h"

enum { RETRIES = 2 };
static const double PAUSE_FOR_WRITER_SECONDS = 0.1;

/* A copy or a move that failed, whose content can be sent in its place. */
static bool wants_resend(const struct transfer *transfer, const struct change *change)
{
	const enum fault fault = change->fault;

	/* A tree that copies in place has named the cause, which sending would only meet again. */
	if (change_copies_from_outside(change) && transfer->target->copies_in_place)
		return transfer->resend && fault == FAULT_MISMATCH;
	return transfer->resend && (change->kind == CHANGE_COPY || change->kind == CHANGE_MOVE) &&
		fault != FAULT_NONE && fault != FAULT_SKIPPED && !fault_is_full(fault);
}

/* Where the source tree has what a copy or a move was to bring; NULL for the change's own path. */
static const char *source_path(const struct transfer *transfer, const struct change *change)
{
	return transfer->source_folder != NULL ? path_below(change->from, transfer->source_folder)
					       : NULL;
}

static bool wants_retry(const struct transfer *transfer, const struct change *change)
{
	const enum fault fault = change->fault;

	if (change->kind != CHANGE_FILE)
		return fault == FAULT_STALE_HANDLE;
	/* SFTP has one word for a stale handle and for a disk error. */
	return fault == FAULT_MISMATCH || fault == FAULT_UNSTABLE || fault == FAULT_STALE_HANDLE ||
		(fault == FAULT_IO && change->source_fault && !transfer->source->hashes_in_place);
}

static int compare_pointed(const void *a, const void *b)
{
	return changes_compare(*(struct change *const *)a, *(struct change *const *)b);
}

static bool was_guessed_wrong(const struct change *change)
{
	return change->may_append && change->fault == FAULT_MISMATCH;
}

static bool retry(const struct transfer *transfer, enum attempt_kind kind, struct error *err)
{
	struct {
		struct change **items;
		size_t count, capacity;
	} failed = {0};
	struct changes again = {0};
	bool unstable = false;

	for (size_t i = 0; i < transfer->changes->count; i++) {
		struct change *change = &transfer->changes->items[i];

		if (kind == ATTEMPT_DELTAS && !was_guessed_wrong(change))
			continue;
		if (wants_resend(transfer, change)) {
			change->kind = CHANGE_FILE;
			change->from = source_path(transfer, change);
			change->from_expect = (struct stamp){0};
		} else if (!wants_retry(transfer, change)) {
			continue;
		}
		log_verbose("%s: %s; %s", change->path, fault_text(change->fault),
			change->kind == CHANGE_FILE && kind == ATTEMPT_RETRY ? "sending it whole"
									     : "trying again");
		unstable = unstable || change->fault == FAULT_UNSTABLE;
		*ARRAY_PUSH(&failed) = change;
	}
	array_sort(failed.items, failed.count, sizeof(struct change *), compare_pointed);
	for (size_t i = 0; i < failed.count; i++)
		*ARRAY_PUSH(&again) = *failed.items[i];
	if (unstable)
		clock_sleep(PAUSE_FOR_WRITER_SECONDS);

	const bool ok = failed.count == 0 || attempt_run(transfer, &again, kind, err);
	for (size_t i = 0; i < failed.count; i++)
		*failed.items[i] = again.items[i];
	free(again.items);
	free(failed.items);
	return ok;
}

static void warn_if_narrowed(const struct transfer *transfer, const struct change *change)
{
	if (!change->narrowed || change->fault != FAULT_NONE)
		return;

	char *shown = tree_display(transfer->target, change->path);
	log_warning("%s now has the narrower mode %03o, since its group or ACL %s", shown,
		(unsigned)change->result.mode,
		transfer->target->hashes_in_place ? "could not be kept"
						  : "may be lost over SFTP alone");
	free(shown);
}

bool transfer_run(struct transfer *transfer, struct error *err)
{
	const uint64_t before = meter_traffic(transfer->source) + meter_traffic(transfer->target);
	bool ok = attempt_run(transfer, transfer->changes, ATTEMPT_FIRST, err) &&
		retry(transfer, ATTEMPT_DELTAS, err);

	for (int i = 0; ok && i < RETRIES; i++)
		ok = retry(transfer, ATTEMPT_RETRY, err);
	transfer->wire_bytes =
		meter_traffic(transfer->source) + meter_traffic(transfer->target) - before;
	transfer->content_bytes = 0;
	for (size_t i = 0; i < transfer->changes->count; i++) {
		const struct change *change = &transfer->changes->items[i];

		if (change->fault == FAULT_NONE &&
			(change->kind == CHANGE_FILE || change_copies_from_outside(change)))
			transfer->content_bytes += change->size;
		warn_if_narrowed(transfer, change);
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
