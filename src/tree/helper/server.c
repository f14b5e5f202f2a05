/* Serves each request of the client from the local tree. */
#include "ccsync/tree/helper/server.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/helper.h"
#include "ccsync/tree/local.h"
#include "tree/helper/codec.h"
#include "tree/helper/condition.h"
#include "tree/helper/expected.h"
#include "tree/helper/extra_channels.h"
#include "tree/helper/heartbeat.h"

/* Each gets the request's own fields, reads its items and replies. False ends the helper. */
typedef bool request_server(struct wire *, struct tree *, struct reader *, struct error *);

/* ---- Names: stat, remember, scan and locate ---- */

static bool take_expected(void *context, struct reader *r)
{
	struct listing *listing = context;
	struct listing_entry entry;

	return listing->count < LISTING_ENTRIES_MAX && codec_read_expected(r, &entry) &&
		listing_add(listing, &entry) != NULL;
}

static bool is_as_expected(const struct stamp *expected, const struct listing_entry *now)
{
	if (now->fault != FAULT_NONE || now->followed || expected->type != now->stamp.type)
		return false;
	if (expected->type == STAMP_FOLDER)
		return expected->mode == now->stamp.mode;
	return expected->type == STAMP_ABSENT ||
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

		struct buf *b = wire_begin(wire, WIRE_ITEM);
		buf_u32(b, (uint32_t)i);
		codec_write_entry(b, &listing->items[i]);
		ok = wire_end(wire, err);
	}
	free(expected);
	return ok && codec_finish(wire, NULL, err);
}

static bool serve_stat(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct listing listing = {0};
	struct hash digest = {0};
	bool by_digest = false, store = false;

	if (!codec_read_flag(r, &by_digest) || !codec_read_flag(r, &store) ||
		!hash_read(r, &digest))
		return wire_refuse(wire, err);

	bool ok = codec_receive(wire, WIRE_ITEM, take_expected, &listing, err) &&
		(!by_digest || listing.count == 0 || wire_refuse(wire, err));
	if (ok && store)
		expected_store(tree->root, &listing);
	if (ok && by_digest && !expected_load(tree->root, digest, &listing)) {
		(void)wire_begin(wire, WIRE_MISS);
		return wire_finish(wire, err);
	}
	if (ok && by_digest) {
		(void)wire_begin(wire, WIRE_STAT);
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
	struct listing_entry entry;
	bool dropped = false;

	if (m->merged.count >= LISTING_ENTRIES_MAX || !codec_read_flag(r, &dropped) ||
		!codec_read_expected(r, &entry))
		return false;
	carry_over(m, entry.path);
	if (!dropped)
		(void)listing_add(&m->merged, &entry);
	return true;
}

static bool serve_remember(
	struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct merge m = {0};
	struct hash digest = {0};
	bool has_old = false;

	if (!codec_read_flag(r, &has_old) || !hash_read(r, &digest))
		return wire_refuse(wire, err);

	const bool usable = !has_old || expected_load(tree->root, digest, &m.old);
	const bool ok = codec_receive(wire, WIRE_ITEM, take_edit, &m, err);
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

struct asked_folders {
	struct strlist paths;
	struct {
		uint32_t *items;
		size_t count, capacity;
	} known;
};

static bool take_folder(void *context, struct reader *r)
{
	struct asked_folders *folders = context;
	struct reader ahead = *r;
	const char *path = NULL;

	return codec_read_path(&ahead, &path) && take_text(&folders->paths, r) &&
		reader_u32(r, ARRAY_PUSH(&folders->known));
}

static void send_scanned(void *context, const struct listing_entry *entry)
{
	struct buf *b = wire_begin(context, WIRE_ITEM);
	struct error err;

	buf_text(b, entry->path);
	codec_write_entry(b, entry);
	/* A scan has no way to stop, and one of a million files must not outlive its client. */
	if (!wire_end(context, &err))
		_Exit(EXIT_FAILURE);
}

static bool serve_scan(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct asked_folders folders = {0};
	struct strlist lines = {0};
	struct filter filter = {0};
	struct tree_scan scan = {0};
	struct error failure;
	const char *given_glob = NULL;
	uint32_t depth = 0;
	uint64_t limit = 0;

	if (!reader_u32(r, &depth) || !reader_u64(r, &limit) ||
		!codec_read_flag(r, &scan.skip_private) || !reader_text(r, &given_glob))
		return wire_refuse(wire, err);

	char *glob = given_glob[0] != '\0' ? xstrdup(given_glob) : NULL;
	bool ok = ((codec_read_texts(r, &lines) && filter_add_lines(&filter, &lines)) ||
			  wire_refuse(wire, err)) &&
		codec_receive(wire, WIRE_ITEM, take_folder, &folders, err);
	scan = (struct tree_scan){.folders = (const char *const *)folders.paths.items,
		.folder_count = folders.paths.count,
		.known = folders.known.items,
		.depth = depth,
		.name_glob = glob,
		.limit = (size_t)limit,
		.skip_private = scan.skip_private,
		.filter = &filter};
	ok = ok &&
		codec_finish(wire,
			tree_scan(tree, &scan, send_scanned, wire, &failure) ? NULL : &failure,
			err);
	strlist_free(&folders.paths);
	free(folders.known.items);
	strlist_free(&lines);
	filter_free(&filter);
	free(glob);
	return ok;
}

static bool serve_locate(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct strlist paths = {0};
	bool ok = codec_receive(wire, WIRE_ITEM, take_text, &paths, err);

	(void)r;
	for (size_t i = 0; ok && i < paths.count; i++) {
		struct tree_place place = {.path = paths.items[i]};

		ok = tree_locate(tree, &place, 1, err);
		codec_write_place(wire_begin(wire, WIRE_ITEM), &place);
		ok = ok && wire_end(wire, err);
		free(place.resolved);
	}
	strlist_free(&paths);
	return ok && codec_finish(wire, NULL, err);
}

/* ---- Content: describe, produce and apply ---- */

static bool read_kept_path(struct reader *r, struct arena *strings, const char **path)
{
	if (!codec_read_path(r, path))
		return false;
	*path = arena_copy(strings, *path, strlen(*path));
	return true;
}

struct descriptions {
	struct tree_description *items;
	size_t count, capacity;
	struct arena strings;
};

static bool take_description(void *context, struct reader *r)
{
	struct descriptions *all = context;
	struct tree_description *item = ARRAY_PUSH(all);

	return all->count <= LISTING_ENTRIES_MAX && read_kept_path(r, &all->strings, &item->path) &&
		reader_u64(r, &item->offset) && reader_u64(r, &item->length) &&
		codec_read_basis(r, &item->basis);
}

static bool serve_describe(
	struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct descriptions all = {0};
	bool ok = codec_receive(wire, WIRE_ITEM, take_description, &all, err) &&
		tree_describe(tree, all.items, all.count, err);

	(void)r;
	for (size_t i = 0; i < all.count; i++) {
		struct tree_description *item = &all.items[i];

		if (ok) {
			struct buf *b = wire_begin(wire, WIRE_ITEM);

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
	struct tree_fetch *items;
	size_t count, capacity;
	struct {
		struct tree_basis *items; /* one for each fetch */
		size_t count, capacity;
	} bases;
	struct arena strings;
};

static bool take_fetch(void *context, struct reader *r)
{
	struct fetches *all = context;
	struct tree_fetch *fetch = ARRAY_PUSH(all);
	struct tree_basis *basis = ARRAY_PUSH(&all->bases);

	return all->count <= LISTING_ENTRIES_MAX &&
		read_kept_path(r, &all->strings, &fetch->path) && reader_u64(r, &fetch->size) &&
		reader_u64(r, &fetch->offset) && reader_u64(r, &fetch->length) &&
		codec_read_flag(r, &fetch->want_chunks) &&
		codec_read_flag(r, &fetch->guess_growth) && codec_read_basis(r, basis);
}

struct sending {
	struct codec_op_sender sender;
	struct extra_channels_joined joined;
	uint64_t unchecked;
};

/* All that a client may say before the reply has ended is that it has another channel for it. */
static bool send_op(void *context, const struct op *op, struct error *err)
{
	struct sending *s = context;
	struct wire *wire = s->sender.wire;
	enum wire_message type = WIRE_JOIN;
	struct reader r = {0};

	if (codec_is_time_to_check(&s->unchecked, op) && wire_has_input(wire)) {
		if (!wire_receive(wire, &type, &r, err))
			return false;
		if (type != WIRE_JOIN || !extra_channels_join(&s->joined, &r))
			return wire_refuse(wire, err);
	}
	return codec_send_op(&s->sender, op, err);
}

static bool serve_produce(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct fetches all = {0};
	struct sending sending = {.sender.wire = wire, .joined = {.wire = wire, .download = true}};
	bool ok = codec_receive(wire, WIRE_ITEM, take_fetch, &all, err);

	(void)r;
	for (size_t i = 0; i < all.count; i++)
		all.items[i].basis = &all.bases.items[i];
	ok = ok &&
		tree_produce(
			tree, all.items, all.count, &(struct tree_sink){send_op, &sending}, err) &&
		codec_finish(wire, NULL, err);
	extra_channels_leave(&sending.joined);
	for (size_t i = 0; i < all.count; i++)
		buf_free(&all.bases.items[i].data);
	free(all.items);
	free(all.bases.items);
	arena_free(&all.strings);
	return ok;
}

struct receiving {
	struct wire *wire;
	struct changes changes;
	struct arena strings;
	struct extra_channels_joined joined;
	bool ended; /* all content has been read */
};

static bool take_change(void *context, struct reader *r)
{
	struct receiving *d = context;

	return d->changes.count < LISTING_ENTRIES_MAX &&
		codec_read_change(r, &d->strings, ARRAY_PUSH(&d->changes));
}

static bool feed(void *context, const struct tree_sink *sink, struct error *err)
{
	struct receiving *d = context;

	return codec_receive_ops(d->wire, d->changes.count, sink, &d->ended, err);
}

/* Opens the reply, at once if content is still coming, and skips the rest of that. */
static bool stop_content(struct receiving *d, struct error *err)
{
	enum wire_message type = d->ended ? WIRE_DONE : WIRE_OP;
	struct reader r = {0};

	(void)wire_begin(d->wire, WIRE_STOP);
	if (!wire_end(d->wire, err) || (!d->ended && !wire_flush(d->wire, err)))
		return false;
	while (type == WIRE_OP)
		if (!wire_receive(d->wire, &type, &r, err))
			return false;
	return true;
}

static bool send_results(const struct receiving *d, struct error *err)
{
	for (size_t i = 0; i < d->changes.count; i++) {
		struct buf *b = wire_begin(d->wire, WIRE_ITEM);

		stamp_write(b, &d->changes.items[i].result);
		buf_u8(b, (uint8_t)d->changes.items[i].fault);
		buf_u8(b, d->changes.items[i].narrowed);
		if (!wire_end(d->wire, err))
			return false;
	}
	return true;
}

static const char *unless_empty(const char *text)
{
	return text[0] != '\0' ? text : NULL;
}

static bool read_durability(struct reader *r, enum tree_durability *durability)
{
	uint8_t value = 0;
	const bool ok = reader_below(r, TREE_DURABLE_COUNT, &value);

	*durability = ok ? (enum tree_durability)value : TREE_DURABLE_NOTHING;
	return ok;
}

static bool serve_apply(struct wire *wire, struct tree *tree, struct reader *r, struct error *err)
{
	struct receiving d = {.wire = wire, .joined = {.wire = wire}};
	struct tree_apply apply = {.feed = feed, .context = &d};
	struct tree_condition condition = {0};
	struct error failure;
	bool ok = (read_kept_path(r, &d.strings, &apply.run) && strchr(apply.run, '/') == NULL &&
			  read_kept_path(r, &d.strings, &apply.trash) &&
			  read_kept_path(r, &d.strings, &apply.previous) &&
			  read_kept_path(r, &d.strings, &apply.lease) &&
			  read_durability(r, &apply.durable) && condition_read(r, &condition))
		? codec_receive(wire, WIRE_ITEM, take_change, &d, err)
		: wire_refuse(wire, err);

	if (ok) {
		apply.changes = d.changes.items;
		apply.count = d.changes.count;
		apply.trash = unless_empty(apply.trash);
		apply.previous = unless_empty(apply.previous);
		apply.lease = unless_empty(apply.lease);

		wire_on_join(wire, extra_channels_join, &d.joined);

		for (size_t i = 0; i < apply.count; i++)
			apply.changes[i].fault = FAULT_SKIPPED;

		const bool applied =
			!condition_holds(tree, &condition) || tree_apply(tree, &apply, &failure);
		ok = stop_content(&d, err) && send_results(&d, err) &&
			codec_finish(wire, applied ? NULL : &failure, err);
	}
	extra_channels_leave(&d.joined);
	listing_free(&condition.entries);
	free(d.changes.items);
	arena_free(&d.strings);
	return ok;
}

/* ---- Programs, and the loop ---- */

enum { OUTPUT_STEP = 1 << 20 };

/* One tree serves all roots, so that its pool keeps what it has learnt of the disk. */
static bool point_tree(struct tree *tree, struct reader *r)
{
	const char *host = NULL, *root = NULL;

	strlist_free(&tree->follow);
	if (!reader_text(r, &host) || !reader_text(r, &root) ||
		!codec_read_flag(r, &tree->follow_all) || !codec_read_texts(r, &tree->follow))
		return false;
	free(tree->host);
	free(tree->root);
	tree->host = xstrdup(host);
	tree->root = xstrdup(root);
	return true;
}

static void write_piece(struct buf *b, struct reader *text)
{
	const size_t len = MIN_OF(text->left, OUTPUT_STEP);
	const uint8_t *bytes = NULL;

	(void)reader_take(text, len, &bytes);
	buf_bytes(b, bytes, len);
}

static bool send_output(struct wire *wire, const struct process_result *result, struct error *err)
{
	struct reader out = reader_of(&result->out), errors = reader_of(&result->errors);

	do {
		struct buf *b = wire_begin(wire, WIRE_ITEM);

		buf_u32(b, (uint32_t)result->status);
		write_piece(b, &out);
		write_piece(b, &errors);
		if (!wire_end(wire, err))
			return false;
	} while (out.left > 0 || errors.left > 0);
	return codec_finish(wire, NULL, err);
}

static bool serve_run(struct wire *wire, struct reader *r, struct error *err)
{
	struct strlist argv = {0}, env = {0};
	struct process_result result = {0};
	struct reader given = {0};
	struct buf input = {0};
	struct error failure;
	const char *folder = NULL;
	bool ok = false;

	if (!codec_read_texts(r, &argv) || argv.count == 0 || !codec_read_texts(r, &env) ||
		!reader_text(r, &folder) || !reader_bytes(r, &given)) {
		(void)wire_refuse(wire, err);
	} else {
		const struct process_spec spec = {.argv = (const char *const *)argv.items,
			.folder = unless_empty(folder),
			.env = (const char *const *)env.items};

		buf_add(&input, given.next, given.left);
		ok = process_capture(&spec, &input, &result, &failure)
			? send_output(wire, &result, err)
			: codec_finish(wire, &failure, err);
	}
	process_result_free(&result);
	buf_free(&input);
	strlist_free(&argv);
	strlist_free(&env);
	return ok;
}

static bool serve(struct wire *wire, struct tree *tree, enum wire_message type, struct reader *r,
	struct error *err)
{
	static request_server *const servers[WIRE_MESSAGE_COUNT] = {
		[WIRE_STAT] = serve_stat,
		[WIRE_REMEMBER] = serve_remember,
		[WIRE_SCAN] = serve_scan,
		[WIRE_DESCRIBE] = serve_describe,
		[WIRE_PRODUCE] = serve_produce,
		[WIRE_APPLY] = serve_apply,
		[WIRE_LOCATE] = serve_locate,
	};

	if (type == WIRE_RUN)
		return serve_run(wire, r, err);
	if (type == WIRE_FORWARD)
		return extra_channels_forward(wire, r, err);
	if (type == WIRE_JOIN)
		return extra_channels_join_late(wire, r, err);
	if (servers[type] == NULL || !point_tree(tree, r))
		return wire_refuse(wire, err);
	return servers[type](wire, tree, r, err);
}

bool helper_server_run(int in, int out, struct error *err)
{
	struct stream stream;

	stream_init(&stream, in, out, "the client");
	stream.patient = true;

	struct wire *wire = wire_new(&stream);
	struct heartbeat *heartbeat = heartbeat_start(wire);
	struct tree *tree = local_tree_new("");
	enum wire_message type = WIRE_DONE;
	bool ok = stream_write(&stream, HELPER_GREETING, strlen(HELPER_GREETING), err);

	tree->stream = &stream;
	for (struct reader r = {0}; ok;) {
		if (!wire_receive(wire, &type, &r, err)) {
			ok = err->kind == ERROR_DISCONNECTED;
			break;
		}
		/* Nobody would read a heartbeat after a request whose end is not a reply. */
		if (type != WIRE_FORWARD && type != WIRE_JOIN && type != WIRE_REMEMBER)
			heartbeat_set(heartbeat,
				type == WIRE_RUN ? HEARTBEAT_ALWAYS : HEARTBEAT_IF_WORKING);
		ok = serve(wire, tree, type, &r, err);
		heartbeat_set(heartbeat, HEARTBEAT_NEVER);
	}
	heartbeat_stop(heartbeat);
	tree_free(tree);
	wire_free(wire);
	stream_free(&stream);
	return ok;
}
