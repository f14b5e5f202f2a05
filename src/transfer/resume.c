/* What becomes of the temporary files of interrupted runs: resumed if they verify, else removed. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/transfer/attempt.h"

/* Partial files are compared a block at a time, so that a late difference spoils only the end. */
enum { COMPARE_BYTES = 8 << 20, KEEP_SECONDS = 7 * SECONDS_PER_DAY };

struct partial {
	struct note *note;
	size_t file;
};

struct partials {
	struct partial *items;
	size_t count, capacity;
	struct listing found; /* one entry for each */
};

static void list_partials(const struct shipment *s, struct partials *partials)
{
	const struct journal *journal = s->transfer->journal;

	for (size_t file = 0; file < s->file_count; file++) {
		const char *path = s->files[file].path;

		if (s->files[file].size < LARGE_FILE_BYTES)
			continue;
		for (size_t i = journal_find(journal, path); journal_is_about(journal, i, path);
			i++) {
			struct note *note = &journal->items[i];

			if (note->kind != NOTE_TEMPORARY || note->settled)
				continue;

			char *name = tree_temporary_name(path, note->run.text);
			*ARRAY_PUSH(partials) = (struct partial){note, file};
			(void)listing_add_path(&partials->found, name);
			free(name);
		}
	}
}

/* How many bytes at the start of the partial file equal the source's. */
static bool compare_with_source(const struct shipment *s, size_t file, const struct entry *partial,
	uint64_t *verified, struct error *err)
{
	const uint64_t size = MIN_OF(partial->stamp.size, s->files[file].size);
	const size_t count = (size_t)((size + COMPARE_BYTES - 1) / COMPARE_BYTES);
	struct description *ours = xcalloc(2 * count, sizeof(*ours)), *theirs = ours + count;

	for (size_t i = 0; i < count; i++) {
		const uint64_t offset = (uint64_t)i * COMPARE_BYTES;

		ours[i] = (struct description){
			s->fetches[file].path, offset, MIN_OF(size - offset, COMPARE_BYTES)};
		theirs[i] = ours[i];
		theirs[i].path = partial->path;
	}

	const bool ok = tree_describe(s->transfer->source, ours, count, err) &&
		tree_describe(s->transfer->target, theirs, count, err);
	for (size_t i = 0;
		ok && i < count && ours[i].fault == FAULT_NONE && theirs[i].fault == FAULT_NONE &&
		ours[i].size == ours[i].length && hash_equal(ours[i].hash, theirs[i].hash);
		i++)
		*verified += ours[i].size;
	free(ours);
	return ok;
}

static bool hash_op(void *hasher, const struct op *op, struct error *err)
{
	(void)err;
	if (op->kind == OP_LITERAL)
		hasher_add(hasher, op->bytes, (size_t)op->length);
	return true;
}

static const struct note *last_checkpoint(
	const struct journal *journal, const struct note *of, uint64_t size)
{
	const struct note *last = NULL;

	for (size_t i = (size_t)(of - journal->items); journal_is_about(journal, i, of->path);
		i++) {
		const struct note *note = &journal->items[i];

		if (note->kind == NOTE_CHECKPOINT && strcmp(note->run.text, of->run.text) == 0 &&
			note->stamp.size <= size)
			last = note;
	}
	return last;
}

/* Without reading the source again: it must be unchanged, and the file must be as journalled. */
static bool compare_with_journal(struct shipment *s, const struct partial *partial,
	const struct entry *found, uint64_t *verified, struct error *err)
{
	const struct stamp *then = &partial->note->stamp;
	const struct note *checkpoint =
		last_checkpoint(s->transfer->journal, partial->note, found->stamp.size);

	if (checkpoint == NULL || then->type != ENTRY_FILE || then->racy ||
		!stamp_matches(then, &s->files[partial->file].from_expect))
		return true;

	struct head_start *start = shipment_head_start(s, partial->file);
	const struct fetch fetch = {found->path, checkpoint->stamp.size, 0, checkpoint->stamp.size};
	hasher_free(start->hasher);
	start->hasher = hasher_new();
	if (!tree_produce(
		    s->transfer->target, &fetch, 1, &(struct sink){hash_op, start->hasher}, err))
		return false;
	if (hash_equal(hasher_result(start->hasher), checkpoint->hash))
		*verified = checkpoint->stamp.size;
	return true;
}

static bool try_partial(struct shipment *s, const struct partial *partial,
	const struct entry *found, struct error *err)
{
	struct change *change = &s->files[partial->file];
	uint64_t verified = 0;

	if (found->stamp.type != ENTRY_FILE || change->resume > 0)
		return true;
	if (!(s->transfer->source->deltas
			    ? compare_with_source(s, partial->file, found, &verified, err)
			    : compare_with_journal(s, partial, found, &verified, err)))
		return false;
	if (verified == 0)
		return true;

	struct head_start *start = shipment_head_start(s, partial->file);
	log_verbose("%s: resuming after %s", change->path, text_size(verified).text);
	change->from = start->partial = xstrdup(found->path);
	change->resume = s->fetches[partial->file].offset = verified;
	s->fetches[partial->file].before_offset = start->hasher;
	return true;
}

static const struct change *file_for(const struct shipment *s, const char *path)
{
	const struct change key = {CHANGE_FILE, path};

	return s->file_count == 0
		? NULL
		: bsearch(&key, s->files, s->file_count, sizeof(key), changes_compare);
}

static bool is_worth_keeping(const struct shipment *s, const struct note *note, const char *name)
{
	const struct change *change = file_for(s, note->path);

	if (change != NULL)
		return change->resume > 0 && strcmp(change->from, name) == 0;
	return !note->covered && note->stamp.size >= LARGE_FILE_BYTES &&
		note->time > clock_wall_seconds() - KEEP_SECONDS;
}

static bool sweep(const struct shipment *s, struct error *err)
{
	const struct journal *journal = s->transfer->journal;
	struct changes removals = {0};
	struct strlist names = {0};

	for (size_t i = 0; i < journal->count; i++) {
		struct note *note = &journal->items[i];

		if (note->settled || note->kind == NOTE_INTENT)
			continue;

		char *name = tree_temporary_name(note->path, note->run.text);
		strlist_take(&names, name);
		if (note->kind == NOTE_CHECKPOINT) {
			note->settled = file_for(s, note->path) != NULL || note->covered ||
				note->time <= clock_wall_seconds() - KEEP_SECONDS;
		} else if (!is_worth_keeping(s, note, name)) {
			*ARRAY_PUSH(&removals) =
				(struct change){CHANGE_REMOVE, name, .expect.type = ENTRY_UNKNOWN};
			note->settled = true;
		}
	}
	changes_sort(&removals);

	const bool ok = tree_apply(s->transfer->target,
		&(struct apply){removals.items, removals.count, s->run.text}, err);
	free(removals.items);
	strlist_free(&names);
	return ok;
}

/* A source that cannot hash in place is known by its stamp, which the journal must then hold. */
static bool stamp_sources(struct shipment *s, struct error *err)
{
	struct listing sources = {0};
	struct change **files = xcalloc(s->file_count, sizeof(struct change *));

	for (size_t i = 0; i < s->file_count; i++) {
		if (s->files[i].size >= LARGE_FILE_BYTES &&
			s->files[i].from_expect.type == ENTRY_ABSENT) {
			files[sources.count] = &s->files[i];
			(void)listing_add_path(&sources, s->fetches[i].path);
		}
	}

	const bool ok = tree_stat(s->transfer->source, &sources, err);
	for (size_t i = 0; ok && i < sources.count; i++)
		files[i]->from_expect = sources.items[i].stamp;
	listing_free(&sources);
	free(files);
	return ok;
}

bool resume_prepare(struct shipment *s, struct error *err)
{
	struct partials partials = {0};

	if (s->transfer->journal == NULL)
		return true;
	list_partials(s, &partials);

	bool ok = (s->file_count == 0 || s->transfer->source->deltas || stamp_sources(s, err)) &&
		tree_stat(s->transfer->target, &partials.found, err);
	for (size_t i = partials.count; ok && i-- > 0;)
		ok = try_partial(s, &partials.items[i], &partials.found.items[i], err);
	free(partials.items);
	listing_free(&partials.found);
	return ok && sweep(s, err);
}

void resume_conclude(const struct shipment *s)
{
	const struct journal *journal = s->transfer->journal;

	for (size_t file = 0; file < s->file_count; file++) {
		const struct change *change = &s->files[file];

		if (change->resume == 0 || change->fault != FAULT_NONE)
			continue;
		for (size_t i = journal_find(journal, change->path);
			journal_is_about(journal, i, change->path); i++)
			if (journal->items[i].kind == NOTE_TEMPORARY)
				journal->items[i].settled = true;
	}
}
