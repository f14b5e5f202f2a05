/* Opening extra channels, at both ends. */
#include "tree/helper/extra_channels.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "tree/helper/codec.h"

enum { LEFT_BYTES_MIN = 64 << 20, JOIN_WAIT_MS = 60000 };
static const double REVIEW_SECONDS = 0.4, CHANNEL_WINDOW_BYTES = 2 << 20, WINDOW_USED_MIN = 0.7;

static uint64_t moved_so_far(const struct extra_channels *extras)
{
	uint64_t moved = extras->stream->sent + extras->stream->received;

	for (size_t i = 0; i < extras->count; i++)
		moved += extras->streams[i]->sent + extras->streams[i]->received;
	return moved;
}

static bool take_nothing(void *context, struct reader *r)
{
	(void)context;
	(void)r;
	return false;
}

static bool ask_to_forward(struct stream *extra, struct hash name, bool download)
{
	struct wire *wire = wire_new(extra);
	struct error why;
	struct buf *b = wire_begin(wire, WIRE_FORWARD);

	buf_u8(b, download);
	hash_write(b, name);

	const bool ok =
		wire_finish(wire, &why) && codec_receive(wire, WIRE_ITEM, take_nothing, NULL, &why);
	if (!ok)
		log_verbose("no further channel: %s", why.message);
	wire_free(wire);
	return ok;
}

static bool add_channel(struct extra_channels *extras, struct error *err)
{
	const struct helper_channel_source *source = &extras->source;
	struct wire *wire = extras->wire;
	struct stream *extra = NULL;
	struct hash name;
	void *opened = source->open(source->context, &extra);

	platform_random(&name, sizeof(name));
	extras->exhausted = opened == NULL || !ask_to_forward(extra, name, extras->download);
	if (extras->exhausted) {
		if (opened != NULL)
			source->close(opened);
		return true;
	}
	extras->streams[extras->count] = extra;
	extras->opened[extras->count++] = opened;
	log_verbose("%s over %zu channels", extras->download ? "receiving" : "sending",
		extras->count + 1);
	hash_write(wire_begin(wire, WIRE_JOIN), name);

	const bool ok = wire_end(wire, err) && wire_flush(wire, err);
	(void)wire_add_extra(wire, extra, !extras->download);
	return ok;
}

bool extra_channels_add_if_useful(struct extra_channels *extras, uint64_t left, struct error *err)
{
	const double elapsed = clock_elapsed() - extras->since;
	bool ok = true;

	if (extras->exhausted || extras->count == WIRE_EXTRA_MAX || left < LEFT_BYTES_MIN ||
		extras->source.open == NULL || elapsed < REVIEW_SECONDS)
		return true;

	const double in_flight = (double)(moved_so_far(extras) - extras->moved) / elapsed *
		wire_round_trip(extras->wire);
	if (in_flight > WINDOW_USED_MIN * CHANNEL_WINDOW_BYTES * (double)(extras->count + 1))
		ok = add_channel(extras, err);
	extras->since = clock_elapsed();
	extras->moved = moved_so_far(extras);
	return ok;
}

void extra_channels_close(struct extra_channels *extras)
{
	wire_drop_extras(extras->wire);
	for (size_t i = 0; i < extras->count; i++) {
		extras->stream->sent += extras->streams[i]->sent;
		extras->stream->received += extras->streams[i]->received;
		extras->source.close(extras->opened[i]);
	}
	extras->count = 0;
}

/* An abstract socket leaves no file. Any user could reach it, so each end checks the other. */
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
		if (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, JOIN_WAIT_MS) != 1)
			return -1;
		fd = accept(listener, NULL, NULL);
	}
	return fd;
}

bool extra_channels_forward(struct wire *wire, struct reader *request, struct error *err)
{
	bool download = false;
	int listener = codec_read_flag(request, &download) ? open_socket(request, bind) : -1,
	    fd = -1;
	struct stream worker = {0};
	struct error failure;

	if (listener < 0 || listen(listener, 1) != 0) {
		(void)fault_errno_error(&failure, "open", "a socket on the login node");
		fd_close(&listener);
		return codec_finish(wire, &failure, err);
	}

	bool ok = codec_finish(wire, NULL, err) &&
		((fd = accept_own(listener)) >= 0 || wire_refuse(wire, err));
	fd_close(&listener);
	if (ok) {
		stream_init(&worker, fd, fd, "the working helper");
		worker.patient = true;
		ok = wire_forward(wire, &worker, download, err);
	}
	stream_free(&worker);
	fd_close(&fd);
	return ok;
}

bool extra_channels_join(void *context, struct reader *request)
{
	struct extra_channels_joined *joined = context;
	int fd = joined->count < WIRE_EXTRA_MAX ? open_socket(request, connect) : -1;

	if (!is_own(fd)) {
		fd_close(&fd);
		return false;
	}

	struct stream *extra = &joined->streams[joined->count++];
	stream_init(extra, fd, fd, "the client");
	extra->patient = true;
	return wire_add_extra(joined->wire, extra, joined->download);
}

bool extra_channels_join_late(struct wire *wire, struct reader *request, struct error *err)
{
	struct extra_channels_joined joined = {.wire = wire, .download = true};
	const bool ok = extra_channels_join(&joined, request) || wire_refuse(wire, err);

	extra_channels_leave(&joined);
	return ok;
}

void extra_channels_leave(struct extra_channels_joined *joined)
{
	wire_drop_extras(joined->wire);
	for (size_t i = 0; i < joined->count; i++) {
		fd_close(&joined->streams[i].in);
		stream_free(&joined->streams[i]);
	}
	joined->count = 0;
}
