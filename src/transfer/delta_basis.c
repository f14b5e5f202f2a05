/* Choosing what to make each file's delta against, and keeping chunk lists between runs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/delta/chunks.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/transfer/attempt.h"

/* Asking for signatures costs a round trip, in which a home link carries about this much text. */
enum { DELTA_FILE_BYTES_MIN = 8 * 1024, WORTH_ASKING_BYTES = 256 * 1024 };

static const struct state_format format = {"chunks", 1};

static char *list_file(const char *folder, const char *path)
{
	return path_join(folder, hash_hex(hash_of(path, strlen(path))).text);
}

/* The lists are only a cache, so a failure to keep or read one is passed over. */
void bases_keep(const char *folder, const char *path, struct hash content, struct reader chunks)
{
	char *file = list_file(folder, path);
	struct buf b = {0};
	struct error ignored;

	state_file_begin(&b, &format);
	hash_write(&b, content);
	buf_add(&b, chunks.next, chunks.left);
	(void)unlink(file);
	if (chunks.left > 0 && file_make_folders(folder, 0700, &ignored))
		(void)file_replace(file, &b, WRITE_QUICK, &ignored);
	buf_free(&b);
	free(file);
}

static bool load_kept(const char *folder, const struct change *change, struct basis *basis)
{
	char *file = list_file(folder, change->path);
	struct buf raw = {0};
	struct reader body = {0};
	struct hash content = {0};
	struct error ignored;
	const bool ok = state_file_read(file, &format, &raw, &body, &ignored) &&
		hash_read(&body, &content) && hash_equal(content, change->hash) &&
		chunks_describe(body, change->expect.size);

	if (ok)
		buf_add(&basis->data, body.next, body.left);
	buf_free(&raw);
	free(file);
	return ok;
}

static enum basis_kind kind_for(const struct change *change)
{
	if (change->expect.type != ENTRY_FILE ||
		MIN_OF(change->size, change->expect.size) < DELTA_FILE_BYTES_MIN)
		return BASIS_NONE;
	return MAX_OF(change->size, change->expect.size) >= LARGE_FILE_BYTES ? BASIS_CHUNKS
									     : BASIS_SIGNATURE;
}

static bool ask_target(struct shipment *s, const size_t *files, size_t count, struct error *err)
{
	struct description *asked = xcalloc(count, sizeof(*asked));

	for (size_t i = 0; i < count; i++)
		asked[i] = (struct description){s->files[files[i]].path, 0, WHOLE_FILE,
			{s->head_starts[files[i]]->basis.kind}};

	const bool ok = tree_describe(s->transfer->target, asked, count, err);
	for (size_t i = 0; i < count; i++) {
		s->head_starts[files[i]]->basis = asked[i].basis;
		if (asked[i].fault == FAULT_NONE)
			s->fetches[files[i]].basis = &s->head_starts[files[i]]->basis;
	}
	free(asked);
	return ok;
}

bool bases_choose(struct shipment *s, struct error *err)
{
	const struct transfer *transfer = s->transfer;
	size_t count = 0;
	uint64_t at_stake = 0;

	if (s->file_count == 0 || !transfer->source->deltas || !transfer->target->deltas)
		return true;

	size_t *unknown = xcalloc(s->file_count, sizeof(*unknown));
	for (size_t i = 0; i < s->file_count; i++) {
		const struct change *change = &s->files[i];
		const enum basis_kind kind = kind_for(change);

		if (kind == BASIS_NONE)
			continue;

		struct basis *basis = &shipment_head_start(s, i)->basis;
		basis->kind = kind;
		if (kind == BASIS_CHUNKS && transfer->chunk_folder != NULL &&
			load_kept(transfer->chunk_folder, change, basis)) {
			s->fetches[i].basis = basis;
		} else {
			unknown[count++] = i;
			at_stake += MIN_OF(change->size, change->expect.size);
		}
	}

	const bool ok = (at_stake < WORTH_ASKING_BYTES && transfer->target->stream != NULL) ||
		ask_target(s, unknown, count, err);
	free(unknown);
	return ok;
}
