/* The tree behind the helper: each call is one request and one reply. */
#include "ccsync/tree/helper.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "tree/helper/codec.h"
#include "tree/helper/condition.h"
#include "tree/helper/expected.h"
#include "tree/helper/extra_channels.h"

/* A listing whose stat was sent and is not yet answered. */
struct pending_stat {
	const struct tree *tree;
	struct listing *listing;
	bool by_digest;
};

struct helper {
	struct stream *stream;
	struct wire *wire;
	struct helper_channel_source channel_source;
	struct {
		struct pending_stat *items; /* oldest first */
		size_t count, capacity;
	} pending;
};

struct helper_tree {
	struct tree tree;
	struct helper *helper;
};

struct helper *helper_open(struct stream *stream)
{
	struct helper *helper = xcalloc(1, sizeof(*helper));

	helper->stream = stream;
	helper->wire = wire_new(stream);
	return helper;
}

void helper_allow_extra_channels(struct helper *helper, struct helper_channel_source source)
{
	helper->channel_source = source;
}

bool helper_is_idle(const struct helper *helper)
{
	return !helper->stream->broken && helper->pending.count == 0;
}

void helper_free(struct helper *helper)
{
	if (helper == NULL)
		return;
	wire_free(helper->wire);
	free(helper->pending.items);
	free(helper);
}

static struct helper *helper_of(const struct tree *tree)
{
	return ((const struct helper_tree *)tree)->helper;
}

/* False if a request would have more items than the helper takes. Nothing is sent. */
static bool check_count(const struct tree *tree, size_t count, struct error *err)
{
	return count <= LISTING_ENTRIES_MAX ||
		error_set(err, ERROR_FAILED, "name smaller folders, one at a time",
			"%zu paths on %s at once are more than the limit of %d", count, tree->host,
			LISTING_ENTRIES_MAX);
}

/* Begins a request on the tree, and returns the buffer for the request's own fields. */
static struct buf *begin_request(const struct tree *tree, enum wire_message type)
{
	struct buf *b = wire_begin(helper_of(tree)->wire, type);

	if (helper_is_idle(helper_of(tree)))
		wire_time_reply(helper_of(tree)->wire);
	buf_text(b, tree->host);
	buf_text(b, tree->root);
	buf_u8(b, tree->follow_all);
	codec_write_texts(b, (const char *const *)tree->follow.items);
	return b;
}

/* ---- Asking about known paths, and keeping the helper's copy of their list up to date ---- */

/* A shorter list fits in a packet or two, so it is simply sent. */
enum { REMEMBERED_ENTRIES_MIN = 32 };

static bool send_stat(struct pending_stat asked, bool store, struct error *err)
{
	struct helper *helper = helper_of(asked.tree);
	struct buf *b = begin_request(asked.tree, WIRE_STAT);

	buf_u8(b, asked.by_digest);
	buf_u8(b, store);
	hash_write(b, asked.by_digest ? expected_digest(asked.listing) : (struct hash){0});
	*ARRAY_PUSH(&helper->pending) = asked;

	bool ok = wire_end(helper->wire, err);
	for (size_t i = 0; ok && !asked.by_digest && i < asked.listing->count; i++) {
		codec_write_expected(wire_begin(helper->wire, WIRE_ITEM), &asked.listing->items[i]);
		ok = wire_end(helper->wire, err);
	}
	return ok && codec_finish(helper->wire, NULL, err);
}

static bool do_stat_send(struct tree *tree, struct listing *listing, struct error *err)
{
	const bool by_digest = listing->remembered && listing->count >= REMEMBERED_ENTRIES_MIN;

	return check_count(tree, listing->count, err) &&
		send_stat(
			(struct pending_stat){
				.tree = tree, .listing = listing, .by_digest = by_digest},
			false, err);
}

/* They come in the listing's order, so there cannot be more of them than entries. */
struct differences {
	struct listing *listing;
	size_t next;
};

static bool take_difference(void *context, struct reader *r)
{
	struct differences *received = context;
	struct listing *listing = received->listing;
	struct listing_entry now = {0};
	uint32_t index = 0;

	if (!reader_u32(r, &index) || index < received->next || index >= listing->count ||
		!codec_read_entry(r, &now))
		return false;
	received->next = (size_t)index + 1;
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
		struct listing_entry *entry = &listing->items[i];
		const enum stamp_type type = entry->stamp.type;

		if (!entry->hashed || (type != STAMP_FILE && type != STAMP_FOLDER))
			*entry = (struct listing_entry){.path = entry->path};
		entry->fault = FAULT_NONE;
	}
}

static bool receive_oldest_stat(struct helper *helper, struct error *err)
{
	const struct pending_stat asked = helper->pending.items[0];
	enum wire_message type = WIRE_DONE;
	struct reader r = {0};

	memmove(helper->pending.items, helper->pending.items + 1,
		--helper->pending.count * sizeof(asked));
	if (asked.by_digest) {
		if (!wire_receive(helper->wire, &type, &r, err))
			return false;
		if (type == WIRE_MISS)
			return send_stat(
				(struct pending_stat){.tree = asked.tree, .listing = asked.listing},
				true, err);
		if (type != WIRE_STAT)
			return wire_refuse(helper->wire, err);
	}
	assume_expected(asked.listing);
	return codec_receive(helper->wire, WIRE_ITEM, take_difference,
		&(struct differences){asked.listing}, err);
}

static bool is_pending(const struct helper *helper, const struct listing *listing)
{
	for (size_t i = 0; i < helper->pending.count; i++)
		if (helper->pending.items[i].listing == listing)
			return true;
	return false;
}

static bool do_stat_wait(struct tree *tree, struct listing *listing, struct error *err)
{
	while (is_pending(helper_of(tree), listing))
		if (!receive_oldest_stat(helper_of(tree), err))
			return false;
	return true;
}

/* One that has to be sent again is answered after the request that was just sent. */
static bool receive_all_stats(struct helper *helper, struct error *err)
{
	for (size_t left = helper->pending.count; left > 0; left--)
		if (!receive_oldest_stat(helper, err))
			return false;
	return true;
}

static bool send_edit(
	struct wire *wire, const struct listing_entry *entry, bool dropped, struct error *err)
{
	struct buf *b = wire_begin(wire, WIRE_ITEM);

	buf_u8(b, dropped);
	codec_write_expected(b, entry);
	return wire_end(wire, err);
}

static bool send_edits(struct wire *wire, const struct listing *before, const struct listing *after,
	struct error *err)
{
	bool ok = true;

	for (size_t old = 0, new = 0; ok && (old < before->count || new < after->count);) {
		const struct listing_entry *was = old < before->count ? &before->items[old] : NULL;
		const struct listing_entry *is = new < after->count ? &after->items[new] : NULL;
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

static bool do_remember(struct tree *tree, const struct listing *before,
	const struct listing *after, struct error *err)
{
	static const struct listing nothing;
	struct wire *wire = helper_of(tree)->wire;

	if (before->count < REMEMBERED_ENTRIES_MIN)
		before = &nothing;

	const struct hash digest = expected_digest(before);
	if (after->count < REMEMBERED_ENTRIES_MIN || hash_equal(digest, expected_digest(after)))
		return true;

	struct buf *b = begin_request(tree, WIRE_REMEMBER);
	buf_u8(b, before->count > 0);
	hash_write(b, digest);
	return wire_end(wire, err) && send_edits(wire, before, after, err) &&
		codec_finish(wire, NULL, err);
}

/* ---- Scanning, reading and locating ---- */

/* Ends a request, as codec_finish does, and takes in the answers to the stats sent before it. */
static bool finish_request(struct helper *helper, const struct error *failure, struct error *err)
{
	return codec_finish(helper->wire, failure, err) && receive_all_stats(helper, err);
}

/* Items that go out and come back one for one. */
struct batch {
	void *items;
	size_t count, received;
};

static bool receive_batch(struct helper *helper, bool (*take)(void *, struct reader *),
	struct batch *batch, struct error *err)
{
	return finish_request(helper, NULL, err) &&
		codec_receive(helper->wire, WIRE_ITEM, take, batch, err) &&
		(batch->received == batch->count || wire_refuse(helper->wire, err));
}

struct scanning {
	const struct tree_scan *scan;
	struct listing folders;
	tree_scan_visitor *visit;
	void *context;
	size_t received;
};

/* Only what was asked for is let through. */
static bool was_asked_for(const struct scanning *s, const struct listing_entry *entry)
{
	char *walked = xstrdup(entry->path);
	bool found = entry->fault != FAULT_NONE && listing_find(&s->folders, walked) != NULL;

	for (unsigned depth = 0;
		!found && walked[0] != '\0' && (s->scan->depth == 0 || depth < s->scan->depth);
		depth++) {
		if (s->scan->skip_private && path_is_private(path_name(walked)))
			break;
		(void)path_to_parent(walked);
		found = listing_find(&s->folders, walked) != NULL;
	}
	free(walked);
	return found;
}

static bool take_scanned(void *context, struct reader *r)
{
	struct scanning *s = context;
	struct listing_entry entry = {0};

	if (!codec_read_path(r, &entry.path) || !codec_read_entry(r, &entry) ||
		!was_asked_for(s, &entry))
		return false;
	if (s->scan->limit == 0 || s->received++ < s->scan->limit)
		s->visit(s->context, &entry);
	return true;
}

static bool do_scan(struct tree *tree, const struct tree_scan *scan, tree_scan_visitor *visit,
	void *context, struct error *err)
{
	struct wire *wire = helper_of(tree)->wire;
	struct scanning scanning = {.scan = scan, .visit = visit, .context = context};

	if (!check_count(tree, scan->folder_count, err))
		return false;

	struct buf *b = begin_request(tree, WIRE_SCAN);
	buf_u32(b, scan->depth);
	buf_u64(b, scan->limit);
	buf_u8(b, scan->skip_private);
	buf_text(b, scan->name_glob);
	codec_write_texts(
		b, scan->filter != NULL ? (const char *const *)scan->filter->lines.items : NULL);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < scan->folder_count; i++) {
		(void)listing_add_path(&scanning.folders, scan->folders[i]);
		b = wire_begin(wire, WIRE_ITEM);
		buf_text(b, scan->folders[i]);
		buf_u32(b, scan->known != NULL ? scan->known[i] : 0);
		ok = wire_end(wire, err);
	}
	listing_sort(&scanning.folders);
	ok = ok && finish_request(helper_of(tree), NULL, err) &&
		codec_receive(wire, WIRE_ITEM, take_scanned, &scanning, err);
	listing_free(&scanning.folders);
	return ok;
}

static bool take_description(void *context, struct reader *r)
{
	struct batch *batch = context;

	if (batch->received == batch->count)
		return false;

	struct tree_description *item = (struct tree_description *)batch->items + batch->received++;
	return codec_read_fault(r, &item->fault) && hash_read(r, &item->hash) &&
		reader_u64(r, &item->size) && codec_read_basis(r, &item->basis);
}

static bool do_describe(
	struct tree *tree, struct tree_description *items, size_t count, struct error *err)
{
	struct wire *wire = helper_of(tree)->wire;

	if (!check_count(tree, count, err))
		return false;
	(void)begin_request(tree, WIRE_DESCRIBE);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < count; i++) {
		struct buf *b = wire_begin(wire, WIRE_ITEM);

		buf_text(b, items[i].path);
		buf_u64(b, items[i].offset);
		buf_u64(b, items[i].length);
		codec_write_basis(b, &(struct tree_basis){.kind = items[i].basis.kind});
		ok = wire_end(wire, err);
	}
	return ok &&
		receive_batch(helper_of(tree), take_description,
			&(struct batch){.items = items, .count = count}, err);
}

static struct extra_channels extras_for(const struct helper *helper, bool download)
{
	return (struct extra_channels){.source = helper->channel_source,
		.wire = helper->wire,
		.stream = helper->stream,
		.download = download};
}

struct download {
	const struct tree_sink *sink;
	struct extra_channels extras;
	uint64_t left; /* bytes of content still to come */
};

static bool pass_on(void *context, const struct op *op, struct error *err)
{
	struct download *download = context;

	if (op->kind == OP_LITERAL || op->kind == OP_COPY)
		download->left -= MIN_OF(download->left, op->length);
	return extra_channels_add_if_useful(&download->extras, download->left, err) &&
		download->sink->put(download->sink->context, op, err);
}

static bool do_produce(struct tree *tree, const struct tree_fetch *fetches, size_t count,
	const struct tree_sink *sink, struct error *err)
{
	struct helper *helper = helper_of(tree);
	struct wire *wire = helper->wire;
	struct download download = {.sink = sink, .extras = extras_for(helper, true)};
	bool ended = false;

	if (!check_count(tree, count, err))
		return false;
	(void)begin_request(tree, WIRE_PRODUCE);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < count; i++) {
		const struct tree_fetch *fetch = &fetches[i];
		struct buf *b = wire_begin(wire, WIRE_ITEM);

		download.left +=
			MIN_OF(fetch->size - MIN_OF(fetch->offset, fetch->size), fetch->length);
		buf_text(b, fetch->path);
		buf_u64(b, fetch->size);
		buf_u64(b, fetch->offset);
		buf_u64(b, fetch->length);
		buf_u8(b, fetch->want_chunks);
		buf_u8(b, fetch->guess_growth);
		codec_write_basis(b, fetch->basis != NULL ? fetch->basis : &(struct tree_basis){0});
		ok = wire_end(wire, err);
	}
	ok = ok && finish_request(helper_of(tree), NULL, err) &&
		codec_receive_ops(
			wire, count, &(struct tree_sink){pass_on, &download}, &ended, err);
	/* The rest is still on its way, and only closing the channel cancels it. */
	if (!ended)
		helper->stream->broken = true;
	extra_channels_close(&download.extras);
	return ok;
}

static bool take_place(void *context, struct reader *r)
{
	struct batch *batch = context;

	return batch->received < batch->count &&
		codec_read_place(r, (struct tree_place *)batch->items + batch->received++);
}

static bool do_locate(struct tree *tree, struct tree_place *places, size_t count, struct error *err)
{
	struct wire *wire = helper_of(tree)->wire;

	if (!check_count(tree, count, err))
		return false;
	(void)begin_request(tree, WIRE_LOCATE);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < count; i++) {
		buf_text(wire_begin(wire, WIRE_ITEM), places[i].path);
		ok = wire_end(wire, err);
	}
	return ok &&
		receive_batch(helper_of(tree), take_place,
			&(struct batch){.items = places, .count = count}, err);
}

/* ---- Sending changes and their content, without waiting between the two ---- */

struct upload {
	const struct tree_apply *apply;
	struct codec_op_sender sender;
	struct extra_channels extras;
	uint64_t left; /* bytes of content still to come */
	const struct change *current;
	uint64_t unchecked;
	bool stopped;    /* by the helper */
	bool after_stat; /* whose answer would be taken for WIRE_STOP */
	size_t results;
};

static bool put(void *context, const struct op *op, struct error *err)
{
	struct upload *upload = context;
	struct op sent = *op;

	if (codec_is_time_to_check(&upload->unchecked, op) && !upload->after_stat) {
		upload->stopped = wire_has_input(upload->sender.wire);
		if (!upload->stopped &&
			!extra_channels_add_if_useful(&upload->extras, upload->left, err))
			return false;
	}
	if (upload->stopped)
		return error_set(err, ERROR_FAILED, NULL, "the helper takes no more content");
	if (op->kind == OP_LITERAL || op->kind == OP_COPY)
		upload->left -= MIN_OF(upload->left, op->length);
	if (op->kind == OP_BEGIN)
		upload->current = &upload->apply->changes[op->index];
	if (op->kind == OP_END) {
		sent.chunks = (struct reader){0};
		if (upload->current->time_rule != CHANGE_TIME_SOURCE)
			sent.stamp = (struct stamp){0};
	}
	return codec_send_op(&upload->sender, &sent, err);
}

static bool send_changes(
	struct tree *tree, struct upload *upload, bool *has_files, struct error *err)
{
	const struct tree_apply *apply = upload->apply;
	struct wire *wire = helper_of(tree)->wire;
	struct buf *b = begin_request(tree, WIRE_APPLY);

	buf_text(b, apply->run);
	buf_text(b, apply->trash);
	buf_text(b, apply->previous);
	buf_text(b, apply->lease);
	buf_u8(b, (uint8_t)apply->durable);
	if (tree->condition != NULL)
		condition_write(b, tree->condition);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < apply->count; i++) {
		if (apply->changes[i].kind == CHANGE_FILE) {
			*has_files = true;
			upload->left += apply->changes[i].size;
		}
		codec_write_change(wire_begin(wire, WIRE_ITEM), &apply->changes[i]);
		ok = wire_end(wire, err);
	}
	(void)wire_begin(wire, WIRE_DONE);
	return ok && wire_end(wire, err);
}

static bool take_result(void *context, struct reader *r)
{
	struct upload *upload = context;

	if (upload->results == upload->apply->count)
		return false;

	struct change *change = &upload->apply->changes[upload->results++];
	return stamp_read(r, &change->result) && codec_read_fault(r, &change->fault) &&
		codec_read_flag(r, &change->narrowed);
}

static bool do_apply(struct tree *tree, const struct tree_apply *apply, struct error *err)
{
	struct helper *helper = helper_of(tree);
	struct upload upload = {.apply = apply,
		.sender = {.wire = helper->wire},
		.after_stat = helper->pending.count > 0,
		.extras = extras_for(helper, false)};
	struct error source_error = {0};
	enum wire_message type = WIRE_STOP;
	struct reader r = {0};
	bool has_files = false;

	if (!check_count(tree, apply->count, err) || !send_changes(tree, &upload, &has_files, err))
		return false;

	const bool produced = !has_files || apply->feed == NULL ||
		apply->feed(apply->context, &(struct tree_sink){put, &upload}, &source_error);
	const bool received = finish_request(helper, produced ? NULL : &source_error, err) &&
		wire_receive(helper->wire, &type, &r, err) &&
		(type == WIRE_STOP || wire_refuse(helper->wire, err)) &&
		codec_receive(helper->wire, WIRE_ITEM, take_result, &upload, err);
	extra_channels_close(&upload.extras);
	if (produced || upload.stopped)
		return received;
	*err = source_error;
	return false;
}

static void do_free(struct tree *tree)
{
	free(tree);
}

struct tree *helper_tree_new(struct helper *helper, const char *root)
{
	static const struct tree_ops ops = {
		.stat_send = do_stat_send,
		.stat_wait = do_stat_wait,
		.remember = do_remember,
		.scan = do_scan,
		.describe = do_describe,
		.produce = do_produce,
		.apply = do_apply,
		.locate = do_locate,
		.free = do_free,
	};
	struct helper_tree *self = xcalloc(1, sizeof(*self));

	tree_init(&self->tree, &ops, helper->stream->peer, root);
	tree_set_in_place(&self->tree);
	self->tree.stream = helper->stream;
	self->helper = helper;
	return &self->tree;
}

static bool take_output(void *context, struct reader *r)
{
	struct process_result *result = context;
	struct reader out = {0}, errors = {0};
	uint32_t status = 0;

	if (!reader_u32(r, &status) || status > UINT8_MAX || !reader_bytes(r, &out) ||
		!reader_bytes(r, &errors) ||
		result->out.len + result->errors.len > PROCESS_OUTPUT_MAX)
		return false;
	result->status = (int)status;
	buf_add(&result->out, out.next, out.left);
	buf_add(&result->errors, errors.next, errors.left);
	return true;
}

bool helper_run(struct helper *helper, const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err)
{
	struct buf *b = wire_begin(helper->wire, WIRE_RUN);

	codec_write_texts(b, spec->argv);
	codec_write_texts(b, spec->env);
	buf_text(b, spec->folder);
	buf_bytes(b, input != NULL ? input->data : NULL, input != NULL ? input->len : 0);
	result->status = EXIT_FAILURE;
	return wire_finish(helper->wire, err) && receive_all_stats(helper, err) &&
		codec_receive(helper->wire, WIRE_ITEM, take_output, result, err);
}
