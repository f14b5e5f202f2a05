/* The requests about names: stat, remember, scan and locate. */
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/helper/expected.h"
#include "ccsync/tree/helper/server.h"

static bool take_expected(void *context, struct reader *r)
{
	struct listing *listing = context;
	struct entry entry;

	return listing->count < LISTING_ENTRIES_MAX && codec_read_expected(r, &entry) &&
		listing_add(listing, &entry) != NULL;
}

static bool is_as_expected(const struct stamp *expected, const struct entry *now)
{
	if (now->fault != FAULT_NONE || now->followed || expected->type != now->stamp.type)
		return false;
	if (expected->type == ENTRY_FOLDER)
		return expected->mode == now->stamp.mode;
	return expected->type == ENTRY_ABSENT ||
		(!expected->racy && stamp_equal(expected, &now->stamp));
}

static bool send_differences(
	struct wire *wire, struct tree *tree, struct listing *listing, struct error *err)
{
	struct stamp *expected = xcalloc(listing->count, sizeof(*expected));

	for (size_t i = 0; i < listing->count; i++)
		expected[i] = listing->items[i].stamp;

	bool ok = tree_stat(tree, listing, err);
	for (size_t i = 0; ok && i < listing->count; i++) {
		if (is_as_expected(&expected[i], &listing->items[i]))
			continue;

		struct buf *b = wire_begin(wire, MESSAGE_ITEM);
		buf_u32(b, (uint32_t)i);
		codec_write_entry(b, &listing->items[i]);
		ok = wire_end(wire, err);
	}
	free(expected);
	return ok && codec_finish(wire, NULL, err);
}

bool serve_stat(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct listing listing = {0};
	struct hash digest = {0};
	bool by_digest = false, store = false;

	if (!codec_read_flag(r, &by_digest) || !codec_read_flag(r, &store) ||
		!hash_read(r, &digest))
		return wire_refuse(wire, err);

	bool ok = codec_receive(wire, MESSAGE_ITEM, take_expected, &listing, err) &&
		(!by_digest || listing.count == 0 || wire_refuse(wire, err));
	if (ok && store)
		expected_store(tree->root, &listing);
	if (ok && by_digest && !expected_load(tree->root, digest, &listing)) {
		(void)wire_begin(wire, MESSAGE_MISS);
		return wire_finish(wire, err);
	}
	if (ok && by_digest) {
		(void)wire_begin(wire, MESSAGE_STAT);
		ok = wire_end(wire, err);
	}
	ok = ok && send_differences(wire, tree, &listing, err);
	listing_free(&listing);
	return ok;
}

/* Edits arrive in path order, and are merged with the old listing as they come. */
struct merge {
	struct listing old, merged;
	size_t next;
};

/* Carries over the old entries before `path`, or all for NULL, and skips the one at it. */
static void carry_over(struct merge *m, const char *path)
{
	for (; m->next < m->old.count; m->next++) {
		const int order =
			path != NULL ? path_compare(m->old.items[m->next].path, path) : -1;

		if (order > 0)
			break;
		if (order < 0)
			*ARRAY_PUSH(&m->merged) = m->old.items[m->next];
	}
}

static bool take_edit(void *context, struct reader *r)
{
	struct merge *m = context;
	struct entry entry;
	bool dropped = false;

	if (m->merged.count >= LISTING_ENTRIES_MAX || !codec_read_flag(r, &dropped) ||
		!codec_read_expected(r, &entry))
		return false;
	carry_over(m, entry.path);
	if (!dropped)
		(void)listing_add(&m->merged, &entry);
	return true;
}

bool serve_remember(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct merge m = {0};
	struct hash digest = {0};
	bool has_old = false;

	if (!codec_read_flag(r, &has_old) || !hash_read(r, &digest))
		return wire_refuse(wire, err);

	const bool usable = !has_old || expected_load(tree->root, digest, &m.old);
	const bool ok = codec_receive(wire, MESSAGE_ITEM, take_edit, &m, err);
	carry_over(&m, NULL);
	if (ok && usable)
		expected_store(tree->root, &m.merged);
	listing_free(&m.old);
	listing_free(&m.merged);
	return ok;
}

static bool take_text(void *context, struct reader *r)
{
	struct strlist *texts = context;
	const char *text = NULL;

	if (texts->count >= LISTING_ENTRIES_MAX || !reader_text(r, &text))
		return false;
	strlist_add(texts, text);
	return true;
}

static bool take_folder(void *context, struct reader *r)
{
	struct reader ahead = *r;
	const char *path = NULL;

	return codec_read_path(&ahead, &path) && take_text(context, r);
}

static void send_scanned(void *context, const struct entry *entry)
{
	struct buf *b = wire_begin(context, MESSAGE_ITEM);
	struct error err;

	buf_text(b, entry->path);
	codec_write_entry(b, entry);
	/* A scan has no way to stop, and one of a million files must not outlive its client. */
	if (!wire_end(context, &err))
		_Exit(EXIT_FAILURE);
}

bool serve_scan(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct strlist folders = {0};
	struct scan scan = {0};
	struct error failure;
	const char *given_glob = NULL;
	uint32_t depth = 0;
	uint64_t limit = 0;

	if (!reader_u32(r, &depth) || !reader_u64(r, &limit) ||
		!codec_read_flag(r, &scan.skip_private) || !reader_text(r, &given_glob))
		return wire_refuse(wire, err);

	char *glob = given_glob[0] != '\0' ? xstrdup(given_glob) : NULL;
	bool ok = codec_receive(wire, MESSAGE_ITEM, take_folder, &folders, err);
	scan = (struct scan){(const char *const *)folders.items, folders.count, depth, glob,
		(size_t)limit, scan.skip_private};
	ok = ok &&
		codec_finish(wire,
			tree_scan(tree, &scan, send_scanned, wire, &failure) ? NULL : &failure,
			err);
	strlist_free(&folders);
	free(glob);
	return ok;
}

bool serve_locate(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct strlist paths = {0};
	bool ok = codec_receive(wire, MESSAGE_ITEM, take_text, &paths, err);

	(void)r;
	for (size_t i = 0; ok && i < paths.count; i++) {
		struct place place = {.path = paths.items[i]};

		ok = tree_locate(tree, &place, 1, err);
		codec_write_place(wire_begin(wire, MESSAGE_ITEM), &place);
		ok = ok && wire_end(wire, err);
		free(place.resolved);
	}
	strlist_free(&paths);
	return ok && codec_finish(wire, NULL, err);
}
