/* The requests about content: describe, produce and apply. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/helper/server.h"

static bool read_kept_path(struct reader *r, struct arena *strings, const char **path)
{
	if (!codec_read_path(r, path))
		return false;
	*path = arena_copy(strings, *path, strlen(*path));
	return true;
}

struct descriptions {
	struct description *items;
	size_t count, capacity;
	struct arena strings;
};

static bool take_description(void *context, struct reader *r)
{
	struct descriptions *all = context;
	struct description *item = ARRAY_PUSH(all);

	return all->count <= LISTING_ENTRIES_MAX && read_kept_path(r, &all->strings, &item->path) &&
		reader_u64(r, &item->offset) && reader_u64(r, &item->length) &&
		codec_read_basis(r, &item->basis);
}

bool serve_describe(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct descriptions all = {0};
	bool ok = codec_receive(wire, MESSAGE_ITEM, take_description, &all, err) &&
		tree_describe(tree, all.items, all.count, err);

	(void)r;
	for (size_t i = 0; i < all.count; i++) {
		struct description *item = &all.items[i];

		if (ok) {
			struct buf *b = wire_begin(wire, MESSAGE_ITEM);

			buf_u8(b, (uint8_t)item->fault);
			hash_write(b, item->hash);
			buf_u64(b, item->size);
			codec_write_basis(b, &item->basis);
			ok = wire_end(wire, err);
		}
		buf_free(&item->basis.data);
	}
	free(all.items);
	arena_free(&all.strings);
	return ok && codec_finish(wire, NULL, err);
}

struct fetches {
	struct fetch *items;
	size_t count, capacity;
	struct {
		struct basis *items; /* one for each fetch */
		size_t count, capacity;
	} bases;
	struct arena strings;
};

static bool take_fetch(void *context, struct reader *r)
{
	struct fetches *all = context;
	struct fetch *fetch = ARRAY_PUSH(all);
	struct basis *basis = ARRAY_PUSH(&all->bases);

	return all->count <= LISTING_ENTRIES_MAX &&
		read_kept_path(r, &all->strings, &fetch->path) && reader_u64(r, &fetch->size) &&
		reader_u64(r, &fetch->offset) && reader_u64(r, &fetch->length) &&
		codec_read_flag(r, &fetch->want_chunks) && codec_read_basis(r, basis);
}

bool serve_produce(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct fetches all = {0};
	struct op_sender sender = {wire};
	bool ok = codec_receive(wire, MESSAGE_ITEM, take_fetch, &all, err);

	(void)r;
	for (size_t i = 0; i < all.count; i++)
		all.items[i].basis = &all.bases.items[i];
	ok = ok &&
		tree_produce(
			tree, all.items, all.count, &(struct sink){codec_send_op, &sender}, err);
	for (size_t i = 0; i < all.count; i++)
		buf_free(&all.bases.items[i].data);
	free(all.items);
	free(all.bases.items);
	arena_free(&all.strings);
	return ok && codec_finish(wire, NULL, err);
}

struct download {
	struct wire *wire;
	struct changes changes;
	struct arena strings;
	struct joined joined;
	bool ended; /* all content has been read */
};

static bool take_change(void *context, struct reader *r)
{
	struct download *d = context;

	return d->changes.count < LISTING_ENTRIES_MAX &&
		codec_read_change(r, &d->strings, ARRAY_PUSH(&d->changes));
}

static bool feed(void *context, const struct sink *sink, struct error *err)
{
	struct download *d = context;

	return codec_receive_ops(d->wire, &d->joined, d->changes.count, sink, &d->ended, err);
}

/* Opens the reply, at once if content is still coming, and skips the rest of that. */
static bool stop_content(struct download *d, struct error *err)
{
	enum message type = d->ended ? MESSAGE_DONE : MESSAGE_OP;
	struct reader r = {0};

	(void)wire_begin(d->wire, MESSAGE_STOP);
	if (!wire_end(d->wire, err) || (!d->ended && !wire_flush(d->wire, err)))
		return false;
	while (type == MESSAGE_OP)
		if (!codec_receive_joining(d->wire, &d->joined, &type, &r, err))
			return false;
	return true;
}

static bool send_results(const struct download *d, struct error *err)
{
	for (size_t i = 0; i < d->changes.count; i++) {
		struct buf *b = wire_begin(d->wire, MESSAGE_ITEM);

		stamp_write(b, &d->changes.items[i].result);
		buf_u8(b, (uint8_t)d->changes.items[i].fault);
		if (!wire_end(d->wire, err))
			return false;
	}
	return true;
}

static const char *unless_empty(const char *text)
{
	return text[0] != '\0' ? text : NULL;
}

bool serve_apply(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct download d = {wire};
	struct apply apply = {.feed = feed, .context = &d};
	struct error failure;
	bool ok = (read_kept_path(r, &d.strings, &apply.run) && strchr(apply.run, '/') == NULL &&
			  read_kept_path(r, &d.strings, &apply.trash) &&
			  read_kept_path(r, &d.strings, &apply.lease) &&
			  codec_read_flag(r, &apply.durable))
		? codec_receive(wire, MESSAGE_ITEM, take_change, &d, err)
		: wire_refuse(wire, err);

	if (ok) {
		apply.changes = d.changes.items;
		apply.count = d.changes.count;
		apply.trash = unless_empty(apply.trash);
		apply.lease = unless_empty(apply.lease);

		const bool applied = tree_apply(tree, &apply, &failure);
		ok = stop_content(&d, err) && send_results(&d, err) &&
			codec_finish(wire, applied ? NULL : &failure, err);
	}
	lanes_leave(wire, &d.joined);
	free(d.changes.items);
	arena_free(&d.strings);
	return ok;
}
