/* Matching replies to requests. */
#include "tree/sftp/client.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/os/clock.h"

enum { LENGTH_BYTES = 4, FLUSH_BYTES = 32 * 1024, RING_SIZE_MIN = 256 };

struct sftp_request {
	struct sftp_job *job;
	struct sftp_answer *answer;
	uint32_t size;
	enum sftp_verb verb;
	enum sftp_status status;
	bool answered; /* it waits for its turn: a server may answer out of order */
};

bool sftp_client_offers(const struct sftp *sftp, enum sftp_verb verb)
{
	return (sftp->facts.verbs >> verb & 1) != 0;
}

void sftp_client_refuse(struct sftp *sftp, const char *what)
{
	if (sftp->broken)
		return;
	(void)error_set(&sftp->error, ERROR_FAILED,
		"try again; if it happens again, tell the cluster's administrators",
		"the SFTP server of %s %s", sftp->stream->peer, what);
	sftp->error.side = SIDE_REMOTE;
	sftp->broken = true;
}

bool sftp_client_check(const struct sftp *sftp, struct error *err)
{
	if (sftp->broken)
		*err = sftp->error;
	return !sftp->broken;
}

static struct sftp_request *request_of(const struct sftp *sftp, uint32_t id)
{
	return &sftp->ring[id & (sftp->ring_size - 1)];
}

static void grow_ring(struct sftp *sftp)
{
	const size_t size = MAX_OF(sftp->ring_size * 2, RING_SIZE_MIN);
	struct sftp_request *ring = xcalloc(size, sizeof(*ring));

	for (uint32_t id = sftp->oldest; id != sftp->next; id++)
		ring[id & (size - 1)] = *request_of(sftp, id);
	free(sftp->ring);
	sftp->ring = ring;
	sftp->ring_size = size;
}

size_t sftp_client_begin(struct sftp *sftp, enum sftp_verb verb)
{
	const struct sftp_verb_info *info = &sftp_verb_info[verb];
	const size_t start = sftp->out.len;

	buf_u32(&sftp->out, 0);
	buf_u8(&sftp->out, info->request);
	buf_u32(&sftp->out, sftp->next);
	if (info->extension != NULL)
		buf_bytes(&sftp->out, info->extension, strlen(info->extension));
	return start;
}

static void note_status(struct sftp_request *request, enum sftp_status status)
{
	request->answered = true;
	request->status = status;
	if (request->answer != NULL) {
		request->answer->status = status;
		request->answer->attrs = (struct sftp_attrs){0};
		request->answer->bytes.len = 0;
	}
}

void sftp_client_end(struct sftp *sftp, size_t start, enum sftp_verb verb, struct sftp_job *job,
	struct sftp_answer *answer)
{
	const size_t size = sftp->out.len - start - LENGTH_BYTES;

	if (sftp->next - sftp->oldest == sftp->ring_size)
		grow_ring(sftp);

	struct sftp_request *request = request_of(sftp, sftp->next++);
	*request = (struct sftp_request){
		.job = job, .answer = answer, .size = (uint32_t)size, .verb = verb};
	buf_patch_u32(&sftp->out, start, request->size);
	sftp->bytes_in_flight += request->size;
	if (job != NULL) {
		job->waiting++;
		sftp->awaited++;
	}
	if (!sftp_client_offers(sftp, verb) || size > SFTP_PACKET_MAX) {
		sftp->out.len = start;
		note_status(request,
			sftp_client_offers(sftp, verb) ? SFTP_BAD_MESSAGE : SFTP_UNSUPPORTED);
	}
}

void sftp_client_flush(struct sftp *sftp)
{
	if (!sftp->broken && sftp->out.len > 0) {
		const double began = clock_elapsed();

		sftp->broken =
			!stream_write(sftp->stream, sftp->out.data, sftp->out.len, &sftp->error);
		sftp->speed.waited += clock_elapsed() - began;
	}
	sftp->out.len = 0;
}

static bool matches_request(const struct sftp_reply *reply, enum sftp_verb verb)
{
	return reply->type == sftp_verb_info[verb].reply ||
		(reply->type == SFTP_TYPE_STATUS && reply->status != SFTP_OK);
}

static void note_reply(struct sftp *sftp, struct sftp_request *request, struct sftp_reply *reply)
{
	struct sftp_name name;

	sftp_speed_note_reply(&sftp->speed, request->verb, request->size + reply->bytes.left);
	note_status(request, reply->status);
	if (request->answer == NULL)
		return;
	if (request->verb != SFTP_READDIR && reply->type == SFTP_TYPE_NAME &&
		sftp_packet_read_name(&reply->bytes, &name))
		reply->bytes = name.text;
	request->answer->attrs = reply->attrs;
	buf_add(&request->answer->bytes, reply->bytes.next, reply->bytes.left);
}

static void accept_packet(struct sftp *sftp, struct reader packet)
{
	struct sftp_reply reply;

	if (!sftp_packet_decode_reply(packet, &reply))
		sftp_client_refuse(sftp, "sent a malformed reply");
	else if (reply.id - sftp->oldest >= sftp->next - sftp->oldest ||
		request_of(sftp, reply.id)->answered)
		sftp_client_refuse(sftp, "answered a request that was not made");
	else if (!matches_request(&reply, request_of(sftp, reply.id)->verb))
		sftp_client_refuse(sftp, "sent a reply of the wrong kind");
	else
		note_reply(sftp, request_of(sftp, reply.id), &reply);
}

/* The size of the next packet, with its length field; or 0, if the stream is no good. */
static size_t peek_size(struct sftp *sftp)
{
	struct reader header = {.left = LENGTH_BYTES};
	uint32_t length = 0;

	if (!stream_peek(sftp->stream, LENGTH_BYTES, &header.next, &sftp->error))
		sftp->broken = true;
	else if (!reader_u32(&header, &length) || length > SFTP_PACKET_MAX)
		sftp_client_refuse(sftp, "sent a packet that is too long");
	return sftp->broken ? 0 : LENGTH_BYTES + (size_t)length;
}

static bool packet_has_arrived(struct sftp *sftp)
{
	const size_t arrived = sftp->stream->input.len - sftp->stream->used;

	return arrived >= LENGTH_BYTES && arrived >= peek_size(sftp);
}

static void receive(struct sftp *sftp)
{
	const uint8_t *bytes = NULL;

	/* Requests are gathered only while there are replies to work on. */
	if (!packet_has_arrived(sftp) || sftp->out.len >= FLUSH_BYTES)
		sftp_client_flush(sftp);

	const double began = clock_elapsed();
	const size_t size = sftp->broken ? 0 : peek_size(sftp);
	if (size == 0)
		return;
	sftp->broken = !stream_take(sftp->stream, size, &bytes, &sftp->error);
	sftp->speed.waited += clock_elapsed() - began;
	if (!sftp->broken)
		accept_packet(sftp, (struct reader){bytes + LENGTH_BYTES, size - LENGTH_BYTES});
}

void sftp_client_step(struct sftp *sftp)
{
	assert(sftp->oldest != sftp->next);

	struct sftp_request *oldest = request_of(sftp, sftp->oldest);
	while (!oldest->answered && !sftp->broken)
		receive(sftp);
	if (!oldest->answered)
		note_status(oldest, SFTP_LOST);
	sftp->oldest++;
	sftp->bytes_in_flight -= oldest->size;
	if (sftp->oldest == sftp->next)
		sftp_speed_note_idle(&sftp->speed);

	struct sftp_job *job = oldest->job;
	if (job == NULL)
		return;
	sftp->awaited--;
	if (oldest->answer == NULL && job->status == SFTP_OK)
		job->status = oldest->status;
	if (--job->waiting == 0 && job->step != NULL)
		job->step(job);
}

void sftp_client_poll(struct sftp *sftp)
{
	(void)stream_available(sftp->stream);
	while (!sftp->broken && sftp->oldest != sftp->next && packet_has_arrived(sftp))
		sftp_client_step(sftp);
	sftp_client_flush(sftp);
}

void sftp_client_wait(struct sftp *sftp, const struct sftp_job *job)
{
	while (job->waiting > 0)
		sftp_client_step(sftp);
}

void sftp_client_drain(struct sftp *sftp)
{
	while (sftp->oldest != sftp->next)
		sftp_client_step(sftp);
}
