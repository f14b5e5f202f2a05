/* The helper's loop: read a request, point the local tree at its root, and serve it. */
#include "ccsync/tree/helper/server.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/tree/helper.h"
#include "ccsync/tree/local.h"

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
		struct buf *b = wire_begin(wire, MESSAGE_ITEM);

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
		const struct process_spec spec = {(const char *const *)argv.items,
			folder[0] != '\0' ? folder : NULL, (const char *const *)env.items};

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

static bool serve(struct wire *wire, struct tree *tree, enum message type, struct reader *r,
	struct error *err)
{
	static request_server *const servers[MESSAGE_COUNT] = {
		[MESSAGE_STAT] = serve_stat,
		[MESSAGE_REMEMBER] = serve_remember,
		[MESSAGE_SCAN] = serve_scan,
		[MESSAGE_DESCRIBE] = serve_describe,
		[MESSAGE_PRODUCE] = serve_produce,
		[MESSAGE_APPLY] = serve_apply,
		[MESSAGE_LOCATE] = serve_locate,
	};

	if (type == MESSAGE_RUN)
		return serve_run(wire, r, err);
	if (type == MESSAGE_FORWARD)
		return lanes_forward(wire, r, err);
	if (servers[type] == NULL || !point_tree(tree, r))
		return wire_refuse(wire, err);
	return servers[type](wire, tree, r, err);
}

bool helper_serve(int in, int out, struct error *err)
{
	struct stream stream;

	stream_init(&stream, in, out, "the client");
	stream.patient = true;

	struct wire *wire = wire_new(&stream);
	struct ticker *ticker = ticker_start(wire);
	struct tree *tree = local_tree_new("");
	enum message type = MESSAGE_DONE;
	bool ok = stream_write(&stream, HELPER_GREETING, strlen(HELPER_GREETING), err);

	for (struct reader r = {0}; ok;) {
		if (!wire_receive(wire, &type, &r, err)) {
			ok = err->kind == ERROR_LINK;
			break;
		}
		/* Nobody would read a tick after a request whose end is not a reply. */
		if (type != MESSAGE_FORWARD && type != MESSAGE_REMEMBER)
			ticker_set(ticker, type == MESSAGE_RUN ? TICK_ALWAYS : TICK_IF_WORKING);
		ok = serve(wire, tree, type, &r, err);
		ticker_set(ticker, TICK_NEVER);
	}
	ticker_stop(ticker);
	tree_free(tree);
	wire_free(wire);
	stream_free(&stream);
	return ok;
}
