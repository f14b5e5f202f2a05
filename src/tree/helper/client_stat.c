/* Asking the helper about known paths, and keeping its copy of their list up to date. */
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/helper/client.h"
#include "ccsync/tree/helper/expected.h"

/* A shorter list fits in a packet or two, so it is simply sent. */
enum { REMEMBERED_ENTRIES_MIN = 32 };

static bool ask(struct asked asked, bool store, struct error *err)
{
	struct helper *helper = client_of(asked.tree);
	struct buf *b = client_begin(asked.tree, MESSAGE_STAT);

	buf_u8(b, asked.by_digest);
	buf_u8(b, store);
	hash_write(b, asked.by_digest ? expected_digest(asked.listing) : (struct hash){0});
	*ARRAY_PUSH(&helper->asked) = asked;

	bool ok = wire_end(helper->wire, err);
	for (size_t i = 0; ok && !asked.by_digest && i < asked.listing->count; i++) {
		codec_write_expected(
			wire_begin(helper->wire, MESSAGE_ITEM), &asked.listing->items[i]);
		ok = wire_end(helper->wire, err);
	}
	return ok && codec_finish(helper->wire, NULL, err);
}

bool client_stat_send(struct tree *tree, struct listing *listing, struct error *err)
{
	const bool by_digest = listing->remembered && listing->count >= REMEMBERED_ENTRIES_MIN;

	return client_admits(tree, listing->count, err) &&
		ask((struct asked){tree, listing, by_digest}, false, err);
}

/* They come in the listing's order, so there cannot be more of them than entries. */
struct differences {
	struct listing *listing;
	size_t next;
};

static bool take_difference(void *context, struct reader *r)
{
	struct differences *heard = context;
	struct listing *listing = heard->listing;
	struct entry now = {0};
	uint32_t index = 0;

	if (!reader_u32(r, &index) || index < heard->next || index >= listing->count ||
		!codec_read_entry(r, &now))
		return false;
	heard->next = (size_t)index + 1;
	/* The helper was not told the hash, so it passes zero where the old one stands. */
	if (now.hashed && hash_equal(now.hash, (struct hash){0}))
		now.hash = listing->items[index].hash;
	listing_set(listing, &listing->items[index], &now);
	return true;
}

/* What the helper passes over in silence is as it was told: see codec_write_expected. */
static void assume_expected(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++) {
		struct entry *entry = &listing->items[i];
		const enum entry_type type = entry->stamp.type;

		if (!entry->hashed || (type != ENTRY_FILE && type != ENTRY_FOLDER))
			*entry = (struct entry){.path = entry->path};
		entry->fault = FAULT_NONE;
	}
}

static bool hear_oldest(struct helper *helper, struct error *err)
{
	const struct asked asked = helper->asked.items[0];
	enum message type = MESSAGE_DONE;
	struct reader r = {0};

	memmove(helper->asked.items, helper->asked.items + 1,
		--helper->asked.count * sizeof(asked));
	if (asked.by_digest) {
		if (!wire_receive(helper->wire, &type, &r, err))
			return false;
		if (type == MESSAGE_MISS)
			return ask((struct asked){asked.tree, asked.listing, false}, true, err);
		if (type != MESSAGE_STAT)
			return wire_refuse(helper->wire, err);
	}
	assume_expected(asked.listing);
	return codec_receive(helper->wire, MESSAGE_ITEM, take_difference,
		&(struct differences){asked.listing}, err);
}

static bool is_asked(const struct helper *helper, const struct listing *listing)
{
	for (size_t i = 0; i < helper->asked.count; i++)
		if (helper->asked.items[i].listing == listing)
			return true;
	return false;
}

bool client_stat_wait(struct tree *tree, struct listing *listing, struct error *err)
{
	while (is_asked(client_of(tree), listing))
		if (!hear_oldest(client_of(tree), err))
			return false;
	return true;
}

bool client_catch_up(struct helper *helper, struct error *err)
{
	while (helper->asked.count > 0)
		if (!hear_oldest(helper, err))
			return false;
	return true;
}

static bool send_edit(struct wire *wire, const struct entry *entry, bool dropped, struct error *err)
{
	struct buf *b = wire_begin(wire, MESSAGE_ITEM);

	buf_u8(b, dropped);
	codec_write_expected(b, entry);
	return wire_end(wire, err);
}

static bool send_edits(struct wire *wire, const struct listing *before, const struct listing *after,
	struct error *err)
{
	bool ok = true;

	for (size_t old = 0, new = 0; ok && (old < before->count || new < after->count);) {
		const struct entry *was = old < before->count ? &before->items[old] : NULL;
		const struct entry *is = new < after->count ? &after->items[new] : NULL;
		const int order = was == NULL ? 1
			: is == NULL          ? -1
					      : path_compare(was->path, is->path);

		if (order < 0)
			ok = send_edit(wire, was, true, err);
		else if (order > 0 || was->hashed != is->hashed ||
			!stamp_equal(&was->stamp, &is->stamp))
			ok = send_edit(wire, is, false, err);
		old += order <= 0;
		new += order >= 0;
	}
	return ok;
}

bool client_remember(struct tree *tree, const struct listing *before, const struct listing *after,
	struct error *err)
{
	static const struct listing nothing;
	struct wire *wire = client_of(tree)->wire;

	if (before->count < REMEMBERED_ENTRIES_MIN)
		before = &nothing;

	const struct hash digest = expected_digest(before);
	if (after->count < REMEMBERED_ENTRIES_MIN || hash_equal(digest, expected_digest(after)))
		return true;

	struct buf *b = client_begin(tree, MESSAGE_REMEMBER);
	buf_u8(b, before->count > 0);
	hash_write(b, digest);
	return wire_end(wire, err) && send_edits(wire, before, after, err) &&
		codec_finish(wire, NULL, err);
}
