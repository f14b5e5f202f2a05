/* The start and the end of a client, and the table of operations of its trees. */
#include "ccsync/tree/sftp.h"

#include <stdlib.h>

#include "ccsync/base/text.h"
#include "tree/sftp/apply.h"
#include "tree/sftp/produce.h"
#include "tree/sftp/scan.h"
#include "tree/sftp/stat.h"

enum { LENGTH_BYTES = 4, QUOTE_MAX = 200 };

static bool report_startup_text(struct stream *stream, struct error *err)
{
	const size_t len = stream_available(stream);
	const uint8_t *bytes = NULL;

	if (!stream_peek(stream, len, &bytes, err))
		return false;

	char *text = xstrndup((const char *)bytes, MIN_OF(len, QUOTE_MAX));
	(void)error_set(err, ERROR_CONNECT,
		"a start-up file there, most likely ~/.bashrc, prints it; make it print only in "
		"interactive shells",
		"%s printed \"%s\" where SFTP should have started", stream->peer, text_trim(text));
	free(text);
	return false;
}

static bool send_init(struct stream *stream, struct error *err)
{
	struct buf init = {0};

	buf_u32(&init, 1 + sizeof(uint32_t));
	buf_u8(&init, SFTP_TYPE_INIT);
	buf_u32(&init, SFTP_VERSION);

	const bool ok = stream_write(stream, init.data, init.len, err);
	buf_free(&init);
	return ok;
}

static bool read_version(struct stream *stream, uint32_t *verbs, struct error *err)
{
	struct reader r = {.left = LENGTH_BYTES};
	uint32_t length = 0, version = 0;

	if (!stream_peek(stream, LENGTH_BYTES, &r.next, err))
		return false;
	if (r.next[0] != 0)
		return report_startup_text(stream, err);
	if (reader_u32(&r, &length) && length <= SFTP_PACKET_MAX) {
		if (!stream_take(stream, LENGTH_BYTES + (size_t)length, &r.next, err))
			return false;
		r = (struct reader){r.next + LENGTH_BYTES, length};
	}
	if (!sftp_packet_decode_version(r, &version, verbs) || version != SFTP_VERSION)
		return error_set(err, ERROR_CONNECT, "check that `sftp` can connect to it",
			"%s does not speak version %d of SFTP", stream->peer, SFTP_VERSION);
	return true;
}

static void take_limits(struct sftp_job *job)
{
	struct sftp *sftp = (struct sftp *)((char *)job - offsetof(struct sftp, limits_job));

	sftp_server_facts_set_limits(&sftp->facts, reader_of(&sftp->limits.bytes));
	sftp_server_facts_write(sftp->greeting, &sftp->facts);
}

/* The limits share a round trip with the first call. */
static bool handshake(struct sftp *sftp, struct error *err)
{
	uint32_t verbs = 0;

	if (!send_init(sftp->stream, err) || !read_version(sftp->stream, &verbs, err))
		return false;
	sftp->facts = sftp_server_facts_new(verbs);
	sftp_server_facts_write(sftp->greeting, &sftp->facts);
	sftp->limits_job.step = take_limits;
	sftp_request_limits(sftp_requester(sftp, &sftp->limits_job, &sftp->limits));
	return true;
}

static bool load_greeting(struct sftp *sftp, struct error *err)
{
	return sftp_server_facts_read(reader_of(sftp->greeting), &sftp->facts) ||
		error_set(err, ERROR_DISCONNECTED, "run `ccsync disconnect` and try again",
			"the connection to %s was opened by another version of ccsync",
			sftp->stream->peer);
}

bool sftp_open(struct sftp **sftp, struct stream *stream, struct buf *greeting, struct error *err)
{
	struct sftp *fresh = xcalloc(1, sizeof(*fresh));

	fresh->stream = stream;
	fresh->greeting = greeting;
	if (!(greeting->len == 0 ? handshake(fresh, err) : load_greeting(fresh, err))) {
		sftp_free(fresh);
		return false;
	}
	*sftp = fresh;
	return true;
}

bool sftp_is_idle(struct sftp *sftp)
{
	if (sftp->awaited > sftp->limits_job.waiting)
		return false;
	sftp_client_drain(sftp);
	return !sftp->broken && sftp->stream->input.len == sftp->stream->used;
}

enum sftp_link sftp_link_speed(const struct sftp *sftp)
{
	return sftp->speed.link;
}

void sftp_free(struct sftp *sftp)
{
	if (sftp == NULL)
		return;
	buf_free(&sftp->limits.bytes);
	buf_free(&sftp->out);
	free(sftp->ring);
	free(sftp);
}

/* ---- The tree ---- */

/* OpenSSH resolves a path whose last name is missing, so a stat goes along. */
struct locating {
	struct sftp_answer found, resolved, space;
};

static void fill_place(struct sftp *sftp, struct tree_place *place, struct locating *answers)
{
	const enum sftp_status status =
		answers->found.status != SFTP_OK ? answers->found.status : answers->resolved.status;
	struct sftp_space space;

	*place = (struct tree_place){.path = place->path, .fault = sftp_fault(status)};
	if (status != SFTP_OK)
		return;
	if (buf_string(&answers->resolved.bytes)[0] != '/') {
		sftp_client_refuse(sftp, "resolved a path to one that is not absolute");
		return;
	}
	place->resolved = buf_detach(&answers->resolved.bytes);
	place->has_space = sftp_packet_read_space(reader_of(&answers->space.bytes), &space);
	if (place->has_space) {
		place->bytes_free = space.bytes_free;
		place->bytes_total = space.bytes_total;
		place->files_free = space.files_free;
		place->files_total = space.files_total;
	}
}

static bool locate(struct tree *base, struct tree_place *places, size_t count, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct locating *answers = xcalloc(count, sizeof(*answers));
	struct sftp_job job = {0};

	for (size_t i = 0; i < count; i++) {
		sftp_tree_request(tree, &job, &answers[i].found, SFTP_STAT, places[i].path);
		sftp_tree_request(tree, &job, &answers[i].resolved, SFTP_REALPATH, places[i].path);
		sftp_tree_request(tree, &job, &answers[i].space, SFTP_STATVFS, places[i].path);
	}
	sftp_client_wait(tree->sftp, &job);
	for (size_t i = 0; i < count; i++) {
		fill_place(tree->sftp, &places[i], &answers[i]);
		buf_free(&answers[i].resolved.bytes);
		buf_free(&answers[i].space.bytes);
	}
	free(answers);
	for (size_t i = 0; tree->sftp->broken && i < count; i++) {
		free(places[i].resolved);
		places[i].resolved = NULL;
	}
	return sftp_client_check(tree->sftp, err);
}

static void free_tree(struct tree *base)
{
	struct sftp_tree *tree = sftp_tree_of(base);

	sftp_stat_free_pending(tree);
	sftp_folders_free(tree);
	free(tree);
}

struct tree *sftp_tree_new(struct sftp *sftp, const char *root)
{
	static const struct tree_ops ops = {
		.stat_send = sftp_stat_send,
		.stat_wait = sftp_stat_wait,
		.scan = sftp_scan,
		.describe = sftp_produce_descriptions,
		.produce = sftp_produce,
		.apply = sftp_apply,
		.locate = locate,
		.free = free_tree,
	};
	struct sftp_tree *tree = xcalloc(1, sizeof(*tree));

	tree_init(&tree->tree, &ops, sftp->stream->peer, root);
	tree->tree.stream = sftp->stream;
	tree->tree.splices = sftp_client_offers(sftp, SFTP_COPY_DATA);
	tree->sftp = sftp;
	return &tree->tree;
}
