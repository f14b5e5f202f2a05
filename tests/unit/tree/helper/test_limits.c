/* The limits that docs/internals/formats.md states: what reaches one is taken, and what passes it
 * refused. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "ccsync/base/path.h"
#include "ccsync/config/inifile.h"
#include "ccsync/delta/compress.h"
#include "ccsync/os/file.h"
#include "ccsync/os/process.h"
#include "ccsync/os/state_file.h"
#include "ccsync/sync/state/record.h"
#include "ccsync/tree/helper.h"
#include "ccsync/tree/helper/server.h"
#include "ccsync/tree/op.h"
#include "ccsync/tree/query.h"
#include "select/rules.h"
#include "temp_folder.h"
#include "tree/helper/codec.h"

enum { MIB = 1 << 20, MESSAGE_HEADER_BYTES = 5 };

/* A peer that is a file: what is written to the stream can then be read from it. */
static struct stream stream;
static struct wire *wire;
static struct error err;

static void enter(void)
{
	temp_folder_enter();

	const int out = open("../stream", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	stream_init(&stream, open("../stream", O_RDONLY | O_CLOEXEC), out, "cluster");
	wire = wire_new(&stream);
}

static void leave(void)
{
	wire_free(wire);
	fd_close(&stream.in);
	fd_close(&stream.out);
	stream_free(&stream);
	temp_folder_leave();
}

TestSuite(limits, .init = enter, .fini = leave);

static void is_refused(bool ok, const char *why)
{
	cr_assert_not(ok, "no refusal with \"%s\"", why);
	cr_assert(strstr(err.message, why) != NULL, "\"%s\" lacks \"%s\"", err.message, why);
	cr_assert(err.hint[0] != '\0' && err.kind != ERROR_DISCONNECTED, "%s", err.message);
}

static void add_zeros(struct buf *b, size_t n)
{
	memset(buf_reserve(b, n), 0, n);
	b->len += n;
}

static void send_header(enum compress_kind packing, size_t stored, size_t plain)
{
	struct buf header = {0};

	buf_u8(&header, (uint8_t)packing);
	buf_u32(&header, (uint32_t)stored);
	buf_u32(&header, (uint32_t)plain);
	cr_assert(stream_write(&stream, header.data, header.len, &err));
	buf_free(&header);
}

static bool receive(struct reader *content)
{
	return wire_receive(wire, &(enum wire_message){0}, content, &err);
}

/* ---- The helper's blocks ---- */

Test(limits, a_block_past_64_mib_is_refused_by_its_header)
{
	send_header(COMPRESS_NONE, WIRE_BLOCK_MAX + 1, 1);
	is_refused(receive(&(struct reader){0}), "from cluster is larger than the limit of 64 MiB");
	cr_assert(stream.broken);
}

Test(limits, a_block_that_would_unpack_past_64_mib_is_refused_by_its_header)
{
	send_header(COMPRESS_FIRST, 1, WIRE_BLOCK_MAX + 1);
	is_refused(receive(&(struct reader){0}), "from cluster is larger than the limit of 64 MiB");
}

Test(limits, a_message_of_64_mib_arrives_and_a_longer_one_is_not_sent)
{
	struct reader content = {0};

	add_zeros(wire_begin(wire, WIRE_ITEM), WIRE_BLOCK_MAX - MESSAGE_HEADER_BYTES);
	cr_assert(wire_finish(wire, &err) && receive(&content), "%s", err.message);
	cr_assert_eq(content.left, WIRE_BLOCK_MAX - MESSAGE_HEADER_BYTES);

	const uint64_t sent = stream.sent;
	add_zeros(wire_begin(wire, WIRE_ITEM), WIRE_BLOCK_MAX - MESSAGE_HEADER_BYTES + 1);
	is_refused(wire_finish(wire, &err), "for cluster is larger than the limit of 64 MiB");
	cr_assert_eq(stream.sent, sent);
}

/* Zeros, in a zstd stream that is still open and so cannot shrink its window to fit them. */
static struct buf pack_zeros(size_t mebibytes, int window_log)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	struct buf zeros = {0}, packed = {0};
	ZSTD_outBuffer out = {buf_reserve(&packed, MIB), MIB, 0};

	add_zeros(&zeros, MIB);
	cr_assert_not(ZSTD_isError(ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, window_log)));
	while (mebibytes-- > 0)
		cr_assert_eq(ZSTD_compressStream2(zstd, &out, &(ZSTD_inBuffer){zeros.data, MIB, 0},
				     ZSTD_e_flush),
			0);
	packed.len = out.pos;
	ZSTD_freeCCtx(zstd);
	buf_free(&zeros);
	return packed;
}

/* Unpacks it as a block of 1 MiB, and returns the memory that this took. */
static size_t unpack(struct buf packed, bool expected)
{
	struct decompressor *d = decompressor_new();
	struct buf plain = {0};

	cr_assert_eq(
		decompressor_unpack(d, COMPRESS_FIRST, reader_of(&packed), MIB, &plain), expected);

	const size_t capacity = plain.capacity;
	decompressor_free(d);
	buf_free(&packed);
	buf_free(&plain);
	return capacity;
}

Test(limits, unpacking_stops_at_the_size_that_the_block_declared)
{
	cr_assert_leq(unpack(pack_zeros(2 * WIRE_BLOCK_MAX / MIB, 20), false), MIB + 1);
}

Test(limits, a_zstd_window_past_16_mib_is_refused)
{
	(void)unpack(pack_zeros(1, 24), true);
	(void)unpack(pack_zeros(1, 25), false);
}

Test(limits, a_chunk_list_past_32_mib_is_left_out_and_the_rest_arrives)
{
	struct tree_basis basis = {TREE_BASIS_CHUNKS}, heard = {0};
	struct reader content = {0};
	struct op op;

	add_zeros(&basis.data, CODEC_BASIS_MAX + 1);
	codec_write_basis(wire_begin(wire, WIRE_ITEM), &basis);
	cr_assert(wire_end(wire, &err));
	cr_assert(codec_send_op(&(struct codec_op_sender){wire},
		&(struct op){OP_END, .length = 7, .chunks = reader_of(&basis.data)}, &err));
	cr_assert(wire_flush(wire, &err));
	cr_assert(receive(&content) && codec_read_basis(&content, &heard) && heard.data.len == 0);
	cr_assert(receive(&content) && op_read(&content, &op));
	cr_assert(op.length == 7 && op.chunks.left == 0);
	buf_free(&basis.data);
}

/* ---- Paths and entries ---- */

/* "a/a/a" with so many names, the last of which makes up the bytes. */
static char *long_path(size_t names, size_t bytes)
{
	char *path = xcalloc(bytes + 1, 1);

	memset(path, 'a', bytes);
	for (size_t i = 1; i < names; i++)
		path[2 * i - 1] = '/';
	return path;
}

/* Has a helper list these paths, which it frees, and gives the number that were let through. */
static bool hear_scan(char *const *paths, size_t count, size_t *heard)
{
	struct helper *helper = helper_open(&stream);
	struct tree *tree = helper_tree_new(helper, "");
	struct listing listing = {0};

	for (size_t i = 0; i < count; i++) {
		struct buf *b = wire_begin(wire, WIRE_ITEM);

		buf_text(b, paths[i]);
		codec_write_entry(b, &(struct listing_entry){.stamp.type = STAMP_FILE});
		cr_assert(wire_end(wire, &err));
		free(paths[i]);
	}
	cr_assert(codec_finish(wire, NULL, &err));

	const bool ok =
		tree_list(tree, &(struct tree_scan){&(const char *){""}, 1}, &listing, &err);
	*heard = listing.count;
	listing_free(&listing);
	tree_free(tree);
	helper_free(helper);
	return ok;
}

Test(limits, a_path_from_the_helper_past_256_names_is_refused)
{
	char *const paths[] = {
		long_path(PATH_DEPTH_MAX, 1000), long_path(PATH_DEPTH_MAX + 1, 1000)};
	size_t heard = 0;

	is_refused(hear_scan(paths, COUNT_OF(paths), &heard), "protocol does not allow");
	cr_assert_eq(heard, 1);
}

Test(limits, a_path_from_the_helper_past_4095_bytes_is_refused)
{
	char *const paths[] = {long_path(2, PATH_BYTES_MAX - 1), long_path(2, PATH_BYTES_MAX)};
	size_t heard = 0;

	is_refused(hear_scan(paths, COUNT_OF(paths), &heard), "protocol does not allow");
	cr_assert_eq(heard, 1);
}

Test(limits, the_helper_cannot_answer_for_one_path_again_and_again)
{
	struct helper *helper = helper_open(&stream);
	struct tree *tree = helper_tree_new(helper, "");
	struct listing listing = {0};

	for (int i = 0; i < 2; i++) {
		struct buf *b = wire_begin(wire, WIRE_ITEM);

		buf_u32(b, 0);
		codec_write_entry(
			b, &(struct listing_entry){.link = "text", .stamp.type = STAMP_LINK});
		cr_assert(wire_end(wire, &err));
	}
	cr_assert(codec_finish(wire, NULL, &err));
	(void)listing_add_path(&listing, "a");
	is_refused(tree_stat(tree, &listing, &err), "protocol does not allow");
	listing_free(&listing);
	tree_free(tree);
	helper_free(helper);
}

Test(limits, an_error_from_the_helper_must_say_something)
{
	cr_assert(codec_finish(wire, &(struct error){0}, &err));
	is_refused(codec_receive(wire, WIRE_ITEM, NULL, NULL, &err), "protocol does not allow");
}

Test(limits, a_stat_by_digest_may_bring_no_paths_of_its_own)
{
	struct buf *b = wire_begin(wire, WIRE_STAT);
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	buf_text(b, "cluster");
	buf_text(b, temp_folder_tree.root);
	buf_add(b, (uint8_t[]){false, false, true, false}, 4); /* no links; by digest, not stored */
	hash_write(b, (struct hash){0});
	cr_assert(wire_end(wire, &err));
	codec_write_expected(wire_begin(wire, WIRE_ITEM), &(struct listing_entry){"a"});
	cr_assert(wire_end(wire, &err) && codec_finish(wire, NULL, &err));
	is_refused(helper_server_run(stream.in, nowhere, &err), "protocol does not allow");
	fd_close(&nowhere);
}

/* There are no items behind the counts: the refusal must come before any is looked at. */
Test(limits, a_request_past_5_million_paths_is_refused_before_it_is_sent)
{
	const size_t count = LISTING_ENTRIES_MAX + 1;
	const char *const why = "5000001 paths on cluster at once are more than the limit";
	struct helper *helper = helper_open(&stream);
	struct tree *tree = helper_tree_new(helper, "");

	is_refused(tree_stat(tree, &(struct listing){.count = count}, &err), why);
	is_refused(
		tree_scan(tree, &(struct tree_scan){.folder_count = count}, NULL, NULL, &err), why);
	is_refused(tree_describe(tree, NULL, count, &err), why);
	is_refused(tree_produce(tree, NULL, count, NULL, &err), why);
	is_refused(tree->ops->apply(tree, &(struct tree_apply){.count = count}, &err), why);
	is_refused(tree_locate(tree, NULL, count, &err), why);
	cr_assert(stream.sent == 0 && helper_is_idle(helper));
	tree_free(tree);
	helper_free(helper);
}

static bool scan_without_end(struct tree *tree, const struct tree_scan *scan,
	tree_scan_visitor *visit, void *context, struct error *unused)
{
	(void)tree;
	(void)unused;
	cr_assert_neq(scan->limit, 0);
	for (size_t i = 0; i < scan->limit; i++)
		visit(context, &(struct listing_entry){"a"});
	return true;
}

Test(limits, a_listing_stops_past_5_million_entries)
{
	struct tree endless = {&(struct tree_ops){.scan = scan_without_end}, temp_folder_tree.root};
	struct listing listing = {xcalloc(LISTING_ENTRIES_MAX + 1, sizeof(struct listing_entry)),
		.capacity = LISTING_ENTRIES_MAX + 1};

	is_refused(tree_list(&endless, &(struct tree_scan){&(const char *){"data"}, 1}, &listing,
			   &err),
		"data holds more than the limit of 5000000 entries");
	listing_free(&listing);
}

/* ---- Files and programs on this machine ---- */

static void make_sparse(const char *path, size_t size)
{
	temp_folder_write(path, "");
	cr_assert_eq(truncate(path, (off_t)size), 0);
}

Test(limits, a_file_past_its_limit_is_refused_unread)
{
	struct rules rules = {0};
	struct buf text = {0};

	make_sparse("record", (size_t)STATE_FILE_BYTES_MAX + 1);
	is_refused(
		record_load(&(struct record){0}, "record", "", &err), "limit of 2097152000 bytes");
	make_sparse(".gitignore", 16 * MIB + 1);
	is_refused(rules_read(&rules, ".gitignore", "", false, &err), "limit of 16777216 bytes");
	make_sparse("config", INIFILE_BYTES_MAX + 1);
	is_refused(inifile_read(&text, "config", &err), "limit of 1048576 bytes");
	cr_assert_eq(text.len, 0);
	cr_assert(file_read(&text, "config", INIFILE_BYTES_MAX + 1, NULL, &err));
	rules_free(&rules);
	buf_free(&text);
}

Test(limits, a_program_that_prints_past_256_mib_is_stopped)
{
	const struct process_spec spec = {(const char *[]){"cat", "/dev/zero", NULL}};
	struct process_result result = {0};

	is_refused(process_capture(&spec, NULL, &result, &err), "cat printed more than 256 MiB");
	process_result_free(&result);
}
