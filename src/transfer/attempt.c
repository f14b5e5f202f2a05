/* Piping the source's operations into the target, and journalling each step before it is taken. */
#include <string.h>

#include "ccsync/os/clock.h"
#include "ccsync/transfer/attempt.h"

enum { CHECKPOINTS_PER_FILE = 256, CHANGES_PER_FLUSH = 4096 };

struct relay {
	struct shipment *shipment;
	const struct sink *target;
	size_t file;
	uint64_t finished, total; /* bytes, for the meter */
	uint64_t at;              /* in the current file */
	struct hasher *hasher;    /* for checkpoints, or NULL */
	uint64_t checkpoint;
};

static void note(const struct shipment *s, enum note_kind kind, const struct change *change,
	struct stamp stamp, struct hash hash)
{
	if (s->transfer->journal != NULL)
		journal_add(s->transfer->journal,
			&(struct note){
				kind, change->path, s->run, stamp, hash, clock_wall_seconds()});
}

static bool flush_notes(const struct shipment *s, struct error *err)
{
	return s->transfer->journal == NULL || journal_flush(s->transfer->journal, err);
}

static void note_intent(const struct shipment *s, const struct change *change, enum entry_type type,
	struct hash hash)
{
	note(s, NOTE_INTENT, change,
		(struct stamp){change->size, .type = type, .mode = change->mode}, hash);
}

static bool note_plan(const struct shipment *s, struct error *err)
{
	for (size_t i = 0; i < s->count; i++) {
		const struct change *change = &s->changes[i];
		const enum change_kind kind = change->kind;
		struct stamp source = kind == CHANGE_FILE ? change->from_expect : (struct stamp){0};

		if (kind == CHANGE_FILE && source.type == ENTRY_ABSENT)
			source = (struct stamp){change->size, .type = ENTRY_UNKNOWN};
		if (kind == CHANGE_FILE || kind == CHANGE_COPY || kind == CHANGE_LINK)
			note(s, NOTE_TEMPORARY, change, source, (struct hash){0});
		if (kind == CHANGE_COPY || kind == CHANGE_MOVE)
			note_intent(s, change, ENTRY_FILE, change->hash);
		else if (kind == CHANGE_LINK)
			note_intent(
				s, change, ENTRY_LINK, hash_of(change->from, strlen(change->from)));
		else if (kind == CHANGE_MKDIR)
			note_intent(s, change, ENTRY_FOLDER, (struct hash){0});
		if ((i + 1) % CHANGES_PER_FLUSH == 0 && !flush_notes(s, err))
			return false;
	}
	return flush_notes(s, err);
}

static void begin_file(struct relay *r, size_t file)
{
	const struct shipment *s = r->shipment;
	const struct fetch *fetch = &s->fetches[file];

	r->file = file;
	r->at = r->checkpoint = fetch->offset;
	hasher_free(r->hasher);
	r->hasher = NULL;
	if (!s->transfer->source->deltas && s->transfer->journal != NULL &&
		fetch->size >= LARGE_FILE_BYTES)
		r->hasher = fetch->before_offset != NULL ? hasher_clone(fetch->before_offset)
							 : hasher_new();
}

/* A source that cannot hash in place cannot vouch for a partial file later, so the journal must. */
static bool note_progress(struct relay *r, const struct op *op, struct error *err)
{
	const struct change *change = &r->shipment->files[r->file];

	r->at += op->length;
	if (r->hasher == NULL || op->kind != OP_LITERAL)
		return true;
	hasher_add(r->hasher, op->bytes, (size_t)op->length);
	if (r->at - r->checkpoint <
		MAX_OF(change->size / CHECKPOINTS_PER_FILE, LARGE_FILE_BYTES / 2))
		return true;
	r->checkpoint = r->at;
	note(r->shipment, NOTE_CHECKPOINT, change, (struct stamp){r->at, .type = ENTRY_FILE},
		hasher_result(r->hasher));
	return flush_notes(r->shipment, err);
}

static bool end_file(struct relay *r, const struct op *op, struct error *err)
{
	const struct shipment *s = r->shipment;
	struct change *change = &s->files[r->file];

	r->finished += s->fetches[r->file].size;
	r->at = 0;
	change->source_fault = op->kind == OP_FAIL;
	if (op->kind == OP_FAIL)
		return true;
	change->hash = op->hash;
	change->from_expect = op->stamp;
	change->size = op->length;
	note_intent(s, change, ENTRY_FILE, op->hash);
	if (s->fetches[r->file].want_chunks)
		bases_keep(s->transfer->chunk_folder, change->path, op->hash, op->chunks);
	return flush_notes(s, err);
}

static bool put(void *context, const struct op *op, struct error *err)
{
	struct relay *r = context;
	const struct shipment *s = r->shipment;
	const struct meter *meter = &s->transfer->meter;
	struct op passed = *op;

	if (op->kind == OP_BEGIN) {
		begin_file(r, op->index);
		passed.index = (size_t)(&s->files[op->index] - s->changes);
	} else if (!(op->kind == OP_END || op->kind == OP_FAIL ? end_file : note_progress)(
			   r, op, err)) {
		return false;
	}
	if (!r->target->put(r->target->context, &passed, err))
		return false;
	return meter->update == NULL ||
		meter->update(meter->context, MIN_OF(r->finished + r->at, r->total), r->total,
			s->files[r->file].path) ||
		error_set(err, ERROR_FAILED, "run it again to carry on",
			"the transfer was cancelled");
}

static bool feed(void *context, const struct sink *target, struct error *err)
{
	struct relay *r = context;
	const struct shipment *s = r->shipment;

	r->target = target;
	return tree_produce(
		s->transfer->source, s->fetches, s->file_count, &(struct sink){put, r}, err);
}

bool shipment_run(struct shipment *s, struct error *err)
{
	const struct transfer *transfer = s->transfer;
	struct relay relay = {s};
	const struct apply apply = {s->changes, s->count, s->run.text, transfer->trash,
		transfer->lease, transfer->durable, feed, &relay};

	for (size_t i = 0; i < s->file_count; i++)
		relay.total += s->fetches[i].size;

	const bool ok = note_plan(s, err) && tree_apply(transfer->target, &apply, err);
	hasher_free(relay.hasher);
	return ok;
}
