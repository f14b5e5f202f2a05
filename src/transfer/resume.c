/* What becomes of the temporary files of interrupted runs: resumed if they verify, else removed. */
#include "transfer/resume.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/transfer/journal.h"

/* Partial files are compared a block at a time, so that a late difference spoils only the end. */
enum { COMPARE_BYTES = 8 << 20, KEEP_SECONDS = 7 * SECONDS_PER_DAY };

/* A temporary file that an earlier run may have left for one of the files. */
struct partial {
	struct journal_note *note;
	size_t file;
	struct hasher *hasher; /* of its verified start, for a source that cannot hash in place */
};

struct resume {
	const struct transfer *transfer;
	struct change *files;
	struct tree_fetch *fetches; /* one for each file */
	size_t file_count;
	struct {
		struct partial *items;
		size_t count, capacity;
	} partials;
	struct listing found; /* one entry for each partial */
};

struct resume *resume_new(const struct transfer *transfer, struct change *files,
	struct tree_fetch *fetches, size_t count)
{
	struct resume *r = xmalloc(sizeof(*r));

	*r = (struct resume){
		.transfer = transfer, .files = files, .fetches = fetches, .file_count = count};
	return r;
}

static void list_partials(struct resume *r)
{
	const struct journal *journal = r->transfer->journal;

	for (size_t file = 0; file < r->file_count; file++) {
		const char *path = r->files[file].path;

		if (r->files[file].size < TRANSFER_LARGE_FILE_BYTES)
			continue;
		for (size_t i = journal_find(journal, path); journal_is_about(journal, i, path);
			i++) {
			struct journal_note *note = &journal->items[i];

			if (note->kind != JOURNAL_TEMPORARY || note->settled)
				continue;

			char *name = tree_temporary_name(path, note->run.text);
			*ARRAY_PUSH(&r->partials) = (struct partial){.note = note, .file = file};
			(void)listing_add_path(&r->found, name);
			free(name);
		}
	}
}

/* How many bytes at the start of the partial file equal the source's. */
static bool compare_with_source(const struct resume *r, size_t file,
	const struct listing_entry *partial, uint64_t *verified, struct error *err)
{
	const uint64_t size = MIN_OF(partial->stamp.size, r->files[file].size);
	const size_t count = (size_t)((size + COMPARE_BYTES - 1) / COMPARE_BYTES);
	struct tree_description *ours = xcalloc(2 * count, sizeof(*ours)), *theirs = ours + count;

	for (size_t i = 0; i < count; i++) {
		const uint64_t offset = (uint64_t)i * COMPARE_BYTES;

		ours[i] = (struct tree_description){.path = r->fetches[file].path,
			.offset = offset,
			.length = MIN_OF(size - offset, COMPARE_BYTES)};
		theirs[i] = ours[i];
		theirs[i].path = partial->path;
	}

	const bool ok = tree_describe(r->transfer->source, ours, count, err) &&
		tree_describe(r->transfer->target, theirs, count, err);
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

static const struct journal_note *last_checkpoint(
	const struct journal *journal, const struct journal_note *of, uint64_t size)
{
	const struct journal_note *last = NULL;

	for (size_t i = (size_t)(of - journal->items); journal_is_about(journal, i, of->path);
		i++) {
		const struct journal_note *note = &journal->items[i];

		if (note->kind == JOURNAL_CHECKPOINT && strcmp(note->run.text, of->run.text) == 0 &&
			note->stamp.size <= size)
			last = note;
	}
	return last;
}

/* Without reading the source again: it must be unchanged, and the file must be as journalled. */
static bool compare_with_journal(const struct resume *r, struct partial *partial,
	const struct listing_entry *found, uint64_t *verified, struct error *err)
{
	const struct stamp *then = &partial->note->stamp;
	const struct journal_note *checkpoint =
		last_checkpoint(r->transfer->journal, partial->note, found->stamp.size);

	if (checkpoint == NULL || then->type != STAMP_FILE || then->racy ||
		!stamp_matches(then, &r->files[partial->file].from_expect))
		return true;

	const struct tree_fetch fetch = {.path = found->path,
		.size = checkpoint->stamp.size,
		.length = checkpoint->stamp.size};
	partial->hasher = hasher_new();
	if (!tree_produce(r->transfer->target, &fetch, 1,
		    &(struct tree_sink){hash_op, partial->hasher}, err))
		return false;
	if (hash_equal(hasher_result(partial->hasher), checkpoint->hash))
		*verified = checkpoint->stamp.size;
	return true;
}

static bool try_partial(const struct resume *r, struct partial *partial,
	const struct listing_entry *found, struct error *err)
{
	struct change *change = &r->files[partial->file];
	uint64_t verified = 0;

	if (found->stamp.type != STAMP_FILE || change->resume > 0)
		return true;
	if (!(r->transfer->source->hashes_in_place
			    ? compare_with_source(r, partial->file, found, &verified, err)
			    : compare_with_journal(r, partial, found, &verified, err)))
		return false;
	if (verified == 0)
		return true;
	log_verbose("%s: resuming after %s", change->path, text_size(verified).text);
	change->partial = found->path;
	change->resume = r->fetches[partial->file].offset = verified;
	r->fetches[partial->file].before_offset = partial->hasher;
	return true;
}

static const struct change *file_for(const struct resume *r, const char *path)
{
	const struct change key = {.kind = CHANGE_FILE, .path = path};

	return r->file_count == 0
		? NULL
		: bsearch(&key, r->files, r->file_count, sizeof(key), changes_compare);
}

static bool is_worth_keeping(
	const struct resume *r, const struct journal_note *note, const char *name)
{
	const struct change *change = file_for(r, note->path);

	if (change != NULL)
		return change->resume > 0 && strcmp(change->partial, name) == 0;
	return !note->covered && note->stamp.size >= TRANSFER_LARGE_FILE_BYTES &&
		note->time > clock_wall_seconds() - KEEP_SECONDS;
}

static bool remove_useless(const struct resume *r, const char *run, struct error *err)
{
	const struct journal *journal = r->transfer->journal;
	struct changes removals = {0};
	struct strlist names = {0};

	for (size_t i = 0; i < journal->count; i++) {
		struct journal_note *note = &journal->items[i];

		if (note->settled || note->kind == JOURNAL_INTENT)
			continue;

		char *name = tree_temporary_name(note->path, note->run.text);
		strlist_take(&names, name);
		if (note->kind == JOURNAL_CHECKPOINT) {
			note->settled = file_for(r, note->path) != NULL || note->covered ||
				note->time <= clock_wall_seconds() - KEEP_SECONDS;
		} else if (!is_worth_keeping(r, note, name)) {
			*ARRAY_PUSH(&removals) = (struct change){
				.kind = CHANGE_REMOVE, .path = name, .expect.type = STAMP_UNKNOWN};
			note->settled = true;
		}
	}
	changes_sort(&removals);

	const bool ok = tree_apply(r->transfer->target,
		&(struct tree_apply){
			.changes = removals.items, .count = removals.count, .run = run},
		err);
	free(removals.items);
	strlist_free(&names);
	return ok;
}

/* A source that cannot hash in place is known by its stamp, which the journal must then hold. */
static bool stamp_sources(const struct resume *r, struct error *err)
{
	struct listing sources = {0};
	struct change **files = xcalloc(r->file_count, sizeof(struct change *));

	for (size_t i = 0; i < r->file_count; i++) {
		if (r->files[i].size >= TRANSFER_LARGE_FILE_BYTES &&
			r->files[i].from_expect.type == STAMP_ABSENT) {
			files[sources.count] = &r->files[i];
			(void)listing_add_path(&sources, r->fetches[i].path);
		}
	}

	const bool ok = tree_stat(r->transfer->source, &sources, err);
	for (size_t i = 0; ok && i < sources.count; i++)
		files[i]->from_expect = sources.items[i].stamp;
	listing_free(&sources);
	free(files);
	return ok;
}

bool resume_prepare(struct resume *r, const char *run, struct error *err)
{
	list_partials(r);

	bool ok = (r->file_count == 0 || r->transfer->source->hashes_in_place ||
			  stamp_sources(r, err)) &&
		tree_stat(r->transfer->target, &r->found, err);
	for (size_t i = r->partials.count; ok && i-- > 0;)
		ok = try_partial(r, &r->partials.items[i], &r->found.items[i], err);
	return ok && remove_useless(r, run, err);
}

void resume_end(struct resume *r, bool applied)
{
	if (r == NULL)
		return;
	for (size_t i = 0; i < r->partials.count; i++) {
		const struct partial *partial = &r->partials.items[i];
		const struct change *change = &r->files[partial->file];

		if (applied && change->resume > 0 && change->fault == FAULT_NONE)
			partial->note->settled = true;
		hasher_free(partial->hasher);
	}
	for (size_t i = 0; i < r->file_count; i++) {
		r->files[i].resume = 0;
		r->files[i].partial = NULL;
	}
	free(r->partials.items);
	listing_free(&r->found);
	free(r);
}
