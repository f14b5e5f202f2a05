/* Opening lanes, at both ends. */
#include "ccsync/tree/helper/lanes.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/helper/client.h"

enum { WORTH_A_LANE_BYTES = 64 << 20, JOIN_WAIT_MS = 60000 };
static const double REVIEW_SECONDS = 0.4, CHANNEL_WINDOW_BYTES = 2 << 20, WINDOW_USED_MIN = 0.7;

static uint64_t sent_so_far(const struct lanes *lanes)
{
	uint64_t sent = lanes->helper->stream->sent;

	for (size_t i = 0; i < lanes->count; i++)
		sent += lanes->lanes[i]->stream->sent;
	return sent;
}

static bool take_nothing(void *context, struct reader *r)
{
	(void)context;
	(void)r;
	return false;
}

static bool ask_to_forward(struct helper *lane, struct hash name)
{
	struct error why;

	hash_write(wire_begin(lane->wire, MESSAGE_FORWARD), name);
	if (wire_finish(lane->wire, &why) &&
		codec_receive(lane->wire, MESSAGE_ITEM, take_nothing, NULL, &why))
		return true;
	log_verbose("no further channel: %s", why.message);
	return false;
}

static bool add_lane(struct lanes *lanes, struct error *err)
{
	const struct lane_source *source = &lanes->helper->lane_source;
	struct wire *wire = lanes->helper->wire;
	struct helper *lane = NULL;
	struct hash name;
	void *opened = source->open(source->context, &lane);

	platform_random(&name, sizeof(name));
	lanes->exhausted = opened == NULL || !ask_to_forward(lane, name);
	if (lanes->exhausted) {
		if (opened != NULL)
			source->close(opened);
		return true;
	}
	lanes->lanes[lanes->count] = lane;
	lanes->opened[lanes->count++] = opened;
	log_verbose("sending over %zu channels", lanes->count + 1);
	hash_write(wire_begin(wire, MESSAGE_JOIN), name);

	const bool ok = wire_end(wire, err) && wire_flush(wire, err);
	(void)wire_add_lane(wire, lane->stream, true);
	return ok;
}

bool lanes_review(struct lanes *lanes, uint64_t left, struct error *err)
{
	const double elapsed = clock_elapsed() - lanes->since;
	bool ok = true;

	if (lanes->exhausted || lanes->count == WIRE_LANES_MAX || left < WORTH_A_LANE_BYTES ||
		lanes->helper->lane_source.open == NULL || elapsed < REVIEW_SECONDS)
		return true;

	const double in_flight = (double)(sent_so_far(lanes) - lanes->sent) / elapsed *
		wire_round_trip(lanes->helper->wire);
	if (in_flight > WINDOW_USED_MIN * CHANNEL_WINDOW_BYTES * (double)(lanes->count + 1))
		ok = add_lane(lanes, err);
	lanes->since = clock_elapsed();
	lanes->sent = sent_so_far(lanes);
	return ok;
}

void lanes_close(struct lanes *lanes)
{
	wire_drop_lanes(lanes->helper->wire);
	for (size_t i = 0; i < lanes->count; i++) {
		lanes->helper->stream->sent += lanes->lanes[i]->stream->sent;
		lanes->helper->lane_source.close(lanes->opened[i]);
	}
	lanes->count = 0;
}

/* An abstract socket leaves no file behind. Any user could reach it, so each end checks the other.
 */
static int open_socket(
	struct reader *request, int (*attach)(int, const struct sockaddr *, socklen_t))
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct hash name = {0};
	int fd = hash_read(request, &name) ? socket(AF_UNIX, SOCK_STREAM, 0) : -1;

	memcpy(address.sun_path + 1, hash_hex(name).text, sizeof(struct hash_text));
	if (fd >= 0 && attach(fd, (const struct sockaddr *)&address, sizeof(address)) != 0)
		fd_close(&fd);
	return fd;
}

static bool is_own(int fd)
{
	uid_t peer = 0;

	return fd >= 0 && platform_peer_user(fd, &peer) && peer == geteuid();
}

static int accept_own(int listener)
{
	int fd = -1;

	while (!is_own(fd)) {
		fd_close(&fd);
		if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, JOIN_WAIT_MS) != 1)
			return -1;
		fd = accept(listener, NULL, NULL);
	}
	return fd;
}

bool lanes_forward(struct wire *wire, struct reader *request, struct error *err)
{
	int listener = open_socket(request, bind), fd = -1;
	struct stream out = {0};
	struct error failure;

	if (listener < 0 || listen(listener, 1) != 0) {
		(void)errno_error(&failure, "open", "a socket on the login node");
		fd_close(&listener);
		return codec_finish(wire, &failure, err);
	}

	bool ok = codec_finish(wire, NULL, err) &&
		((fd = accept_own(listener)) >= 0 || wire_refuse(wire, err));
	fd_close(&listener);
	if (ok) {
		stream_init(&out, fd, fd, "the working helper");
		out.patient = true;
		ok = wire_forward(wire, &out, err);
	}
	stream_free(&out);
	fd_close(&fd);
	return ok;
}

bool lanes_join(struct wire *wire, struct joined *joined, struct reader *request)
{
	int fd = joined->count < WIRE_LANES_MAX ? open_socket(request, connect) : -1;

	if (!is_own(fd)) {
		fd_close(&fd);
		return false;
	}

	struct stream *lane = &joined->streams[joined->count++];
	stream_init(lane, fd, fd, "the client");
	lane->patient = true;
	return wire_add_lane(wire, lane, false);
}

void lanes_leave(struct wire *wire, struct joined *joined)
{
	wire_drop_lanes(wire);
	for (size_t i = 0; i < joined->count; i++) {
		fd_close(&joined->streams[i].in);
		stream_free(&joined->streams[i]);
	}
	joined->count = 0;
}
