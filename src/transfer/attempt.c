/* Piping the source's operations into the target, and journalling each step before it is taken. */
#include "transfer/attempt.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/os/clock.h"
#include "ccsync/transfer/delta_basis.h"
#include "ccsync/transfer/journal.h"
#include "transfer/resume.h"

enum { CHECKPOINTS_PER_FILE = 256, CHANGES_PER_FLUSH = 4096 };

struct attempt {
	const struct transfer *transfer;
	struct change *changes;
	size_t count;
	struct change *files;       /* the CHANGE_FILEs among them */
	struct tree_fetch *fetches; /* one for each file */
	size_t file_count;
	struct tree_run_id run;
	const struct tree_sink *target;
	uint64_t finished, total; /* bytes, for the meter */
	/* The file that is being sent. */
	size_t file;
	uint64_t at, checkpoint;
	struct hasher *hasher; /* for checkpoints, or NULL */
};

static void note(const struct attempt *a, enum journal_note_kind kind, const struct change *change,
	struct stamp stamp, struct hash hash)
{
	if (a->transfer->journal != NULL)
		journal_add(a->transfer->journal,
			&(struct journal_note){.kind = kind,
				.path = change->path,
				.run = a->run,
				.stamp = stamp,
				.hash = hash,
				.time = clock_wall_seconds()});
}

static bool flush_notes(const struct attempt *a, struct error *err)
{
	return a->transfer->journal == NULL || journal_flush(a->transfer->journal, err);
}

static void note_intent(const struct attempt *a, const struct change *change, enum stamp_type type,
	struct hash hash)
{
	note(a, JOURNAL_INTENT, change,
		(struct stamp){.size = change->size, .type = type, .mode = change->mode}, hash);
}

static bool note_plan(const struct attempt *a, struct error *err)
{
	for (size_t i = 0; i < a->count; i++) {
		const struct change *change = &a->changes[i];
		const enum change_kind kind = change->kind;
		struct stamp source = kind == CHANGE_FILE ? change->from_expect : (struct stamp){0};

		if (kind == CHANGE_FILE && source.type == STAMP_ABSENT)
			source = (struct stamp){.size = change->size, .type = STAMP_UNKNOWN};
		if (kind == CHANGE_FILE || kind == CHANGE_COPY || kind == CHANGE_LINK)
			note(a, JOURNAL_TEMPORARY, change, source, (struct hash){0});
		if (kind == CHANGE_COPY || kind == CHANGE_MOVE)
			note_intent(a, change, STAMP_FILE, change->hash);
		else if (kind == CHANGE_LINK)
			note_intent(
				a, change, STAMP_LINK, hash_of(change->from, strlen(change->from)));
		else if (kind == CHANGE_MKDIR)
			note_intent(a, change, STAMP_FOLDER, (struct hash){0});
		if ((i + 1) % CHANGES_PER_FLUSH == 0 && !flush_notes(a, err))
			return false;
	}
	return flush_notes(a, err);
}

static void begin_file(struct attempt *a, size_t file)
{
	const struct tree_fetch *fetch = &a->fetches[file];

	a->file = file;
	a->at = a->checkpoint = fetch->offset;
	hasher_free(a->hasher);
	a->hasher = NULL;
	if (!a->transfer->source->hashes_in_place && a->transfer->journal != NULL &&
		fetch->size >= TRANSFER_LARGE_FILE_BYTES)
		a->hasher = fetch->before_offset != NULL ? hasher_clone(fetch->before_offset)
							 : hasher_new();
}

/* A source that cannot hash in place cannot verify a partial file later, so the journal must. */
static bool note_progress(struct attempt *a, const struct op *op, struct error *err)
{
	const struct change *change = &a->files[a->file];

	a->at += op->length;
	if (a->hasher == NULL || op->kind != OP_LITERAL)
		return true;
	hasher_add(a->hasher, op->bytes, (size_t)op->length);
	if (a->at - a->checkpoint <
		MAX_OF(change->size / CHECKPOINTS_PER_FILE, TRANSFER_LARGE_FILE_BYTES / 2))
		return true;
	a->checkpoint = a->at;
	note(a, JOURNAL_CHECKPOINT, change, (struct stamp){.size = a->at, .type = STAMP_FILE},
		hasher_result(a->hasher));
	return flush_notes(a, err);
}

static bool end_file(struct attempt *a, const struct op *op, struct error *err)
{
	struct change *change = &a->files[a->file];

	a->finished += a->fetches[a->file].size;
	a->at = 0;
	change->source_fault = op->kind == OP_FAIL;
	if (op->kind == OP_FAIL)
		return true;
	change->hash = op->hash;
	change->from_expect = op->stamp;
	change->size = op->length;
	note_intent(a, change, STAMP_FILE, op->hash);
	if (a->fetches[a->file].want_chunks)
		delta_basis_store_chunks(
			a->transfer->chunk_folder, change->path, op->hash, op->chunks);
	return flush_notes(a, err);
}

static bool put(void *context, const struct op *op, struct error *err)
{
	struct attempt *a = context;
	struct op passed = *op;

	if (op->kind == OP_BEGIN) {
		begin_file(a, op->index);
		passed.index = (size_t)(&a->files[op->index] - a->changes);
	} else if (!(op->kind == OP_END || op->kind == OP_FAIL ? end_file : note_progress)(
			   a, op, err)) {
		return false;
	}
	if (!a->target->put(a->target->context, &passed, err))
		return false;
	return meter_update(&a->transfer->meter, MIN_OF(a->finished + a->at, a->total), a->total,
		       a->files[a->file].path) ||
		error_set(err, ERROR_FAILED, "run it again to carry on",
			"the transfer was cancelled");
}

static bool feed(void *context, const struct tree_sink *target, struct error *err)
{
	struct attempt *a = context;

	a->target = target;
	return tree_produce(
		a->transfer->source, a->fetches, a->file_count, &(struct tree_sink){put, a}, err);
}

static void list_files(struct attempt *a, enum attempt_kind kind)
{
	const struct transfer *transfer = a->transfer;

	for (size_t i = 0; i < a->count; i++) {
		a->changes[i].fault = FAULT_SKIPPED;
		a->changes[i].source_fault = false;
		if (a->changes[i].kind == CHANGE_FILE && a->file_count++ == 0)
			a->files = &a->changes[i];
	}
	a->fetches = xcalloc(a->file_count, sizeof(*a->fetches));
	for (size_t i = 0; i < a->file_count; i++) {
		const struct change *file = &a->files[i];

		a->fetches[i] =
			(struct tree_fetch){.path = file->from != NULL ? file->from : file->path,
				.size = file->size,
				.length = TREE_WHOLE_FILE,
				.seen_as_file = file->from_expect.type == STAMP_FILE,
				.guess_growth = file->may_append && kind == ATTEMPT_FIRST,
				.want_chunks = delta_basis_keeps_chunks(transfer, file->size)};
		a->total += file->size;
	}
}

static bool apply_changes(struct attempt *a, struct error *err)
{
	const struct tree_apply apply = {.changes = a->changes,
		.count = a->count,
		.run = a->run.text,
		.trash = a->transfer->trash,
		.previous = a->transfer->previous,
		.lease = a->transfer->lease,
		.durable = a->transfer->durable ? TREE_DURABLE_REPLACEMENTS : TREE_DURABLE_NOTHING,
		.read_back = a->transfer->read_back,
		.feed = feed,
		.context = a};

	return note_plan(a, err) && tree_apply(a->transfer->target, &apply, err);
}

bool attempt_run(const struct transfer *transfer, struct changes *changes, enum attempt_kind kind,
	struct error *err)
{
	struct attempt a = {.transfer = transfer,
		.changes = changes->items,
		.count = changes->count,
		.run = tree_new_run()};
	struct delta_basis_list bases = {0};
	struct resume *resume = NULL;
	bool ok = true;

	changes_sort(changes);
	list_files(&a, kind);
	if (kind == ATTEMPT_FIRST && transfer->journal != NULL) {
		resume = resume_new(transfer, a.files, a.fetches, a.file_count);
		ok = resume_prepare(resume, a.run.text, err);
	}
	if (ok && kind != ATTEMPT_RETRY)
		ok = delta_basis_choose(&bases, transfer, a.files, a.fetches, a.file_count, err);
	ok = ok && apply_changes(&a, err);
	for (size_t i = 0; i < a.file_count; i++)
		if (a.fetches[i].want_chunks)
			delta_basis_note_arrival(transfer, &a.files[i]);
	resume_end(resume, ok);
	delta_basis_list_free(&bases);
	hasher_free(a.hasher);
	free(a.fetches);
	return ok;
}
