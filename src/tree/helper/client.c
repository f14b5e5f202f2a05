/* The tree behind the helper: each call is one request and one reply. */
#include "ccsync/tree/helper/client.h"

#include <stdlib.h>

#include "ccsync/base/path.h"

struct helper *helper_open(struct stream *stream)
{
	struct helper *helper = xcalloc(1, sizeof(*helper));

	helper->stream = stream;
	helper->wire = wire_new(stream);
	return helper;
}

void helper_allow_lanes(struct helper *helper, struct lane_source source)
{
	helper->lane_source = source;
}

bool helper_is_idle(const struct helper *helper)
{
	return !helper->stream->broken && helper->asked.count == 0;
}

void helper_free(struct helper *helper)
{
	if (helper == NULL)
		return;
	wire_free(helper->wire);
	free(helper->asked.items);
	free(helper);
}

struct helper *client_of(const struct tree *tree)
{
	return ((const struct helper_tree *)tree)->helper;
}

bool client_admits(const struct tree *tree, size_t count, struct error *err)
{
	return count <= LISTING_ENTRIES_MAX ||
		error_set(err, ERROR_FAILED, "name smaller folders, one at a time",
			"%zu paths on %s at once are more than the limit of %d", count, tree->host,
			LISTING_ENTRIES_MAX);
}

struct buf *client_begin(const struct tree *tree, enum message type)
{
	struct buf *b = wire_begin(client_of(tree)->wire, type);

	if (helper_is_idle(client_of(tree)))
		wire_time_reply(client_of(tree)->wire);
	buf_text(b, tree->host);
	buf_text(b, tree->root);
	buf_u8(b, tree->follow_all);
	codec_write_texts(b, (const char *const *)tree->follow.items);
	return b;
}

bool client_finish(struct helper *helper, const struct error *failure, struct error *err)
{
	return codec_finish(helper->wire, failure, err) && client_catch_up(helper, err);
}

/* Items that go out and come back one for one. */
struct batch {
	void *items;
	size_t count, heard;
};

static bool hear_batch(struct helper *helper, bool (*take)(void *, struct reader *),
	struct batch *batch, struct error *err)
{
	return client_finish(helper, NULL, err) &&
		codec_receive(helper->wire, MESSAGE_ITEM, take, batch, err) &&
		(batch->heard == batch->count || wire_refuse(helper->wire, err));
}

struct scanning {
	const struct scan *scan;
	struct listing folders;
	scan_visitor *visit;
	void *context;
	size_t heard;
};

/* Only what was asked for is let through. */
static bool was_asked_for(const struct scanning *s, const struct entry *entry)
{
	char *walked = xstrdup(entry->path);
	bool found = entry->fault != FAULT_NONE && listing_find(&s->folders, walked) != NULL;

	for (unsigned depth = 0;
		!found && walked[0] != '\0' && (s->scan->depth == 0 || depth < s->scan->depth);
		depth++) {
		if (s->scan->skip_private && path_is_private(path_name(walked)))
			break;
		walked[path_parent_len(walked)] = '\0';
		found = listing_find(&s->folders, walked) != NULL;
	}
	free(walked);
	return found;
}

static bool take_scanned(void *context, struct reader *r)
{
	struct scanning *s = context;
	struct entry entry = {0};

	if (!codec_read_path(r, &entry.path) || !codec_read_entry(r, &entry) ||
		!was_asked_for(s, &entry))
		return false;
	if (s->scan->limit == 0 || s->heard++ < s->scan->limit)
		s->visit(s->context, &entry);
	return true;
}

static bool do_scan(struct tree *tree, const struct scan *scan, scan_visitor *visit, void *context,
	struct error *err)
{
	struct wire *wire = client_of(tree)->wire;
	struct scanning scanning = {scan, {0}, visit, context};

	if (!client_admits(tree, scan->folder_count, err))
		return false;

	struct buf *b = client_begin(tree, MESSAGE_SCAN);
	buf_u32(b, scan->depth);
	buf_u64(b, scan->limit);
	buf_u8(b, scan->skip_private);
	buf_text(b, scan->name_glob);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < scan->folder_count; i++) {
		(void)listing_add_path(&scanning.folders, scan->folders[i]);
		buf_text(wire_begin(wire, MESSAGE_ITEM), scan->folders[i]);
		ok = wire_end(wire, err);
	}
	listing_sort(&scanning.folders);
	ok = ok && client_finish(client_of(tree), NULL, err) &&
		codec_receive(wire, MESSAGE_ITEM, take_scanned, &scanning, err);
	listing_free(&scanning.folders);
	return ok;
}

static bool take_description(void *context, struct reader *r)
{
	struct batch *batch = context;

	if (batch->heard == batch->count)
		return false;

	struct description *item = (struct description *)batch->items + batch->heard++;
	return codec_read_fault(r, &item->fault) && hash_read(r, &item->hash) &&
		reader_u64(r, &item->size) && codec_read_basis(r, &item->basis);
}

static bool do_describe(
	struct tree *tree, struct description *items, size_t count, struct error *err)
{
	struct wire *wire = client_of(tree)->wire;

	if (!client_admits(tree, count, err))
		return false;
	(void)client_begin(tree, MESSAGE_DESCRIBE);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < count; i++) {
		struct buf *b = wire_begin(wire, MESSAGE_ITEM);

		buf_text(b, items[i].path);
		buf_u64(b, items[i].offset);
		buf_u64(b, items[i].length);
		codec_write_basis(b, &(struct basis){items[i].basis.kind});
		ok = wire_end(wire, err);
	}
	return ok &&
		hear_batch(client_of(tree), take_description, &(struct batch){items, count}, err);
}

static bool do_produce(struct tree *tree, const struct fetch *fetches, size_t count,
	const struct sink *sink, struct error *err)
{
	struct helper *helper = client_of(tree);
	struct wire *wire = helper->wire;
	bool ended = false;

	if (!client_admits(tree, count, err))
		return false;
	(void)client_begin(tree, MESSAGE_PRODUCE);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < count; i++) {
		const struct fetch *fetch = &fetches[i];
		struct buf *b = wire_begin(wire, MESSAGE_ITEM);

		buf_text(b, fetch->path);
		buf_u64(b, fetch->size);
		buf_u64(b, fetch->offset);
		buf_u64(b, fetch->length);
		buf_u8(b, fetch->want_chunks);
		codec_write_basis(b, fetch->basis != NULL ? fetch->basis : &(struct basis){0});
		ok = wire_end(wire, err);
	}
	ok = ok && client_finish(client_of(tree), NULL, err) &&
		codec_receive_ops(wire, NULL, count, sink, &ended, err);
	/* The rest is still on its way, and only closing the channel cancels it. */
	if (!ended)
		helper->stream->broken = true;
	return ok;
}

static bool take_place(void *context, struct reader *r)
{
	struct batch *batch = context;

	return batch->heard < batch->count &&
		codec_read_place(r, (struct place *)batch->items + batch->heard++);
}

static bool do_locate(struct tree *tree, struct place *places, size_t count, struct error *err)
{
	struct wire *wire = client_of(tree)->wire;

	if (!client_admits(tree, count, err))
		return false;
	(void)client_begin(tree, MESSAGE_LOCATE);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < count; i++) {
		buf_text(wire_begin(wire, MESSAGE_ITEM), places[i].path);
		ok = wire_end(wire, err);
	}
	return ok && hear_batch(client_of(tree), take_place, &(struct batch){places, count}, err);
}

static void do_free(struct tree *tree)
{
	free(tree);
}

struct tree *helper_tree_new(struct helper *helper, const char *root)
{
	static const struct tree_ops ops = {
		.stat_send = client_stat_send,
		.stat_wait = client_stat_wait,
		.remember = client_remember,
		.scan = do_scan,
		.describe = do_describe,
		.produce = do_produce,
		.apply = client_apply,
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
	struct buf *b = wire_begin(helper->wire, MESSAGE_RUN);

	codec_write_texts(b, spec->argv);
	codec_write_texts(b, spec->env);
	buf_text(b, spec->folder);
	buf_bytes(b, input != NULL ? input->data : NULL, input != NULL ? input->len : 0);
	result->status = EXIT_FAILURE;
	return wire_finish(helper->wire, err) && client_catch_up(helper, err) &&
		codec_receive(helper->wire, MESSAGE_ITEM, take_output, result, err);
}
