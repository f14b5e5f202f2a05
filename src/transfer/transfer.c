/* The executor: an attempt at all changes, then plain ones at those that did not verify. */
#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/transfer/attempt.h"

enum { RETRIES = 2 };
static const double PAUSE_FOR_WRITER_SECONDS = 0.1;

struct head_start *shipment_head_start(struct shipment *shipment, size_t file)
{
	if (shipment->head_starts[file] == NULL)
		shipment->head_starts[file] = xcalloc(1, sizeof(struct head_start));
	return shipment->head_starts[file];
}

static struct shipment shipment_of(const struct transfer *transfer, const struct changes *changes)
{
	struct shipment s = {transfer, changes->items, changes->count, .run = tree_new_run()};

	for (size_t i = 0; i < s.count; i++) {
		s.changes[i].fault = FAULT_SKIPPED;
		s.changes[i].source_fault = false;
		if (s.changes[i].kind == CHANGE_FILE && s.file_count++ == 0)
			s.files = &s.changes[i];
	}
	s.fetches = xcalloc(s.file_count, sizeof(*s.fetches));
	s.head_starts = xcalloc(s.file_count, sizeof(struct head_start *));
	for (size_t i = 0; i < s.file_count; i++) {
		struct change *file = &s.files[i];

		s.fetches[i] = (struct fetch){file->from != NULL ? file->from : file->path,
			file->size, .length = WHOLE_FILE,
			.want_chunks = transfer->chunk_folder != NULL &&
				file->size >= LARGE_FILE_BYTES && transfer->source->deltas &&
				transfer->target->deltas};
		file->from = NULL;
	}
	return s;
}

static void shipment_free(struct shipment *s)
{
	for (size_t i = 0; i < s->file_count; i++) {
		struct head_start *start = s->head_starts[i];

		s->files[i].from = s->fetches[i].path;
		s->files[i].resume = 0;
		if (start == NULL)
			continue;
		buf_free(&start->basis.data);
		free(start->partial);
		hasher_free(start->hasher);
		free(start);
	}
	free(s->head_starts);
	free(s->fetches);
}

static bool attempt(
	const struct transfer *transfer, struct changes *changes, bool first, struct error *err)
{
	changes_sort(changes);

	struct shipment shipment = shipment_of(transfer, changes);
	const bool ok =
		(!first || (resume_prepare(&shipment, err) && bases_choose(&shipment, err))) &&
		shipment_run(&shipment, err);

	if (ok)
		resume_conclude(&shipment);
	shipment_free(&shipment);
	return ok;
}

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

	const bool ok = failed.count == 0 || attempt(transfer, &again, false, err);
	for (size_t i = 0; i < failed.count; i++)
		*failed.items[i] = again.items[i];
	free(again.items);
	free(failed.items);
	return ok;
}

static uint64_t traffic(const struct tree *tree)
{
	return tree != NULL && tree->stream != NULL ? tree->stream->sent + tree->stream->received
						    : 0;
}

bool transfer_run(struct transfer *transfer, struct error *err)
{
	const uint64_t before = traffic(transfer->source) + traffic(transfer->target);
	bool ok = attempt(transfer, transfer->changes, true, err);

	for (int i = 0; ok && i < RETRIES; i++)
		ok = retry(transfer, err);
	transfer->wire_bytes = traffic(transfer->source) + traffic(transfer->target) - before;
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
