/* Choosing what to make each file's delta against, and keeping chunk lists between runs. */
#include "ccsync/transfer/delta_basis.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/delta/chunker.h"
#include "ccsync/os/state_file.h"

/* Asking for signatures costs a round trip, in which a home link carries about this much text. */
enum { DELTA_FILE_BYTES_MIN = 8 * 1024, WORTH_ASKING_BYTES = 256 * 1024 };

static const struct state_file_format format = {"chunks", 1};

static char *list_file(const char *folder, const char *path)
{
	return path_join(folder, hash_hex(hash_of(path, strlen(path))).text);
}

/* The lists are only a cache, so a failure to keep or read one is passed over. */
void delta_basis_store_chunks(
	const char *folder, const char *path, struct hash content, struct reader chunks)
{
	char *file = list_file(folder, path);
	struct buf b = {0};
	struct error ignored;

	hash_write(&b, content);
	buf_add(&b, chunks.next, chunks.left);
	(void)unlink(file);
	if (chunks.left > 0)
		(void)state_file_save(&format, file, &b, &ignored);
	buf_free(&b);
	free(file);
}

/* `chunks` borrows from `raw`. */
static bool read_list(const char *folder, const char *path, struct buf *raw, struct hash *label,
	struct reader *chunks)
{
	char *file = list_file(folder, path);
	struct error ignored;
	const bool ok =
		state_file_read(file, &format, raw, chunks, &ignored) && hash_read(chunks, label);

	free(file);
	return ok;
}

/* Names one upload by its place, its size and the time that it was given. */
static uint64_t upload_id(const struct tree *target, const char *path, const struct stamp *stamp)
{
	char *place = tree_display(target, path);
	struct buf b = {0};

	buf_text(&b, place);
	buf_u64(&b, stamp->size);
	buf_u64(&b, (uint64_t)stamp->mtime_ns);

	const uint64_t id = hash_of(b.data, b.len).high;
	buf_free(&b);
	free(place);
	return id;
}

/* A racy stamp could survive an edit, and a time taken from the source could be anybody's. */
void delta_basis_note_arrival(const struct transfer *transfer, const struct change *change)
{
	struct buf raw = {0}, list = {0};
	struct reader chunks = {0};
	struct hash label = {0};

	if (transfer->target->splices && change->fault == FAULT_NONE &&
		change->time_rule == CHANGE_TIME_ARRIVAL && change->result.type == STAMP_FILE &&
		!change->result.racy &&
		read_list(transfer->chunk_folder, change->path, &raw, &label, &chunks) &&
		hash_equal(label, change->hash)) {
		/* The server's copy would fill the holes. */
		chunker_list_hide_zeros(chunks, &list);
		label.high = upload_id(transfer->target, change->path, &change->result);
		delta_basis_store_chunks(
			transfer->chunk_folder, change->path, label, reader_of(&list));
	}
	buf_free(&list);
	buf_free(&raw);
}

static bool describes_old_file(
	const struct tree *target, const struct change *change, struct hash label)
{
	if (!target->splices)
		return hash_equal(label, change->expect_hash);
	return label.high == upload_id(target, change->path, &change->expect) &&
		(label.low == change->expect_hash.low ||
			hash_equal(change->expect_hash, (struct hash){0}));
}

static bool load_chunks(
	const struct transfer *transfer, const struct change *change, struct tree_basis *basis)
{
	struct buf raw = {0};
	struct reader chunks = {0};
	struct hash label = {0};
	const bool ok = read_list(transfer->chunk_folder, change->path, &raw, &label, &chunks) &&
		describes_old_file(transfer->target, change, label) &&
		chunker_list_is_valid(chunks, change->expect.size);

	if (ok)
		buf_add(&basis->data, chunks.next, chunks.left);
	buf_free(&raw);
	return ok;
}

static enum tree_basis_kind kind_for(const struct change *change)
{
	if (change->expect.type != STAMP_FILE ||
		MIN_OF(change->size, change->expect.size) < DELTA_FILE_BYTES_MIN)
		return TREE_BASIS_NONE;
	return MAX_OF(change->size, change->expect.size) >= TRANSFER_LARGE_FILE_BYTES
		? TREE_BASIS_CHUNKS
		: TREE_BASIS_SIGNATURE;
}

/* A basis that only the target can describe. */
struct missing {
	const char *path;
	struct tree_fetch *fetch;
	struct tree_basis *basis;
};

static bool ask_target(
	struct tree *target, const struct missing *missing, size_t count, struct error *err)
{
	struct tree_description *asked = xcalloc(count, sizeof(*asked));

	for (size_t i = 0; i < count; i++)
		asked[i] = (struct tree_description){.path = missing[i].path,
			.length = TREE_WHOLE_FILE,
			.basis.kind = missing[i].basis->kind};

	const bool ok = tree_describe(target, asked, count, err);
	for (size_t i = 0; i < count; i++) {
		*missing[i].basis = asked[i].basis;
		if (asked[i].fault == FAULT_NONE)
			missing[i].fetch->basis = missing[i].basis;
	}
	free(asked);
	return ok;
}

static bool is_possible(const struct transfer *transfer)
{
	return transfer->source->makes_deltas &&
		(transfer->target->makes_deltas || transfer->target->splices);
}

/* Only an upload through the helper can then go with no question before it. */
bool delta_basis_keeps_chunks(const struct transfer *transfer, uint64_t size)
{
	const bool to_helper = transfer->target->stream != NULL && transfer->target->makes_deltas;

	return transfer->chunk_folder != NULL && is_possible(transfer) &&
		size >=
		(to_helper ? (uint64_t)DELTA_BASIS_KEPT_BYTES_MIN : TRANSFER_LARGE_FILE_BYTES);
}

bool delta_basis_choose(struct delta_basis_list *bases, const struct transfer *transfer,
	const struct change *files, struct tree_fetch *fetches, size_t count, struct error *err)
{
	size_t wanted = 0, missing_count = 0;
	uint64_t savable_bytes = 0;

	if (count == 0 || !is_possible(transfer))
		return true;
	for (size_t i = 0; i < count; i++)
		wanted += kind_for(&files[i]) != TREE_BASIS_NONE;
	bases->items = xcalloc(wanted, sizeof(*bases->items));

	struct missing *missing = xcalloc(wanted, sizeof(*missing));
	for (size_t i = 0; i < count; i++) {
		const struct change *file = &files[i];
		const enum tree_basis_kind kind = kind_for(file);

		/* A splice is checked against the new content's chunk list. */
		if (kind == TREE_BASIS_NONE ||
			(transfer->target->splices && !fetches[i].want_chunks))
			continue;

		struct tree_basis *basis = &bases->items[bases->count++];
		basis->kind = kind;
		if ((kind == TREE_BASIS_CHUNKS || fetches[i].want_chunks) &&
			transfer->chunk_folder != NULL && load_chunks(transfer, file, basis)) {
			basis->kind = TREE_BASIS_CHUNKS;
			fetches[i].basis = basis;
		} else if (transfer->target->makes_deltas) {
			missing[missing_count++] = (struct missing){
				.path = file->path, .fetch = &fetches[i], .basis = basis};
			savable_bytes += MIN_OF(file->size, file->expect.size);
		}
	}

	const bool ok = (savable_bytes < WORTH_ASKING_BYTES && transfer->target->stream != NULL) ||
		ask_target(transfer->target, missing, missing_count, err);
	free(missing);
	return ok;
}

void delta_basis_list_free(struct delta_basis_list *bases)
{
	for (size_t i = 0; i < bases->count; i++)
		buf_free(&bases->items[i].data);
	free(bases->items);
	*bases = (struct delta_basis_list){0};
}
