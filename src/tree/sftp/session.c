/* The start and the end of a client. */
#include <stdlib.h>

#include "ccsync/base/text.h"
#include "ccsync/tree/sftp.h"
#include "ccsync/tree/sftp/request.h"

enum { LENGTH_BYTES = 4, QUOTE_MAX = 200 };

static bool stray_text(struct stream *stream, struct error *err)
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
		return stray_text(stream, err);
	if (reader_u32(&r, &length) && length <= SFTP_PACKET_MAX) {
		if (!stream_take(stream, LENGTH_BYTES + (size_t)length, &r.next, err))
			return false;
		r = (struct reader){r.next + LENGTH_BYTES, length};
	}
	if (!sftp_decode_version(r, &version, verbs) || version != SFTP_VERSION)
		return error_set(err, ERROR_CONNECT, "check that `sftp` can connect to it",
			"%s does not speak version %d of SFTP", stream->peer, SFTP_VERSION);
	return true;
}

static void take_limits(struct sftp_job *job)
{
	struct sftp *sftp = (struct sftp *)((char *)job - offsetof(struct sftp, limits_job));

	sftp_facts_set_limits(&sftp->facts, reader_of(&sftp->limits.bytes));
	sftp_facts_write(sftp->greeting, &sftp->facts);
}

/* The limits share a round trip with the first call. */
static bool shake_hands(struct sftp *sftp, struct error *err)
{
	uint32_t verbs = 0;

	if (!send_init(sftp->stream, err) || !read_version(sftp->stream, &verbs, err))
		return false;
	sftp->facts = sftp_facts_new(verbs);
	sftp_facts_write(sftp->greeting, &sftp->facts);
	sftp->limits_job.step = take_limits;
	sftp_ask_limits((struct sftp_to){sftp, &sftp->limits_job, &sftp->limits});
	return true;
}

static bool recall(struct sftp *sftp, struct error *err)
{
	return sftp_facts_read(reader_of(sftp->greeting), &sftp->facts) ||
		error_set(err, ERROR_LINK, "run `ccsync disconnect` and try again",
			"the connection to %s was opened by another version of ccsync",
			sftp->stream->peer);
}

bool sftp_open(struct sftp **sftp, struct stream *stream, struct buf *greeting, struct error *err)
{
	struct sftp *fresh = xcalloc(1, sizeof(*fresh));

	fresh->stream = stream;
	fresh->greeting = greeting;
	if (!(greeting->len == 0 ? shake_hands(fresh, err) : recall(fresh, err))) {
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
	sftp_drain(sftp);
	return !sftp->broken && sftp->stream->input.len == sftp->stream->used;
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
