/* A full-duplex byte stream with a limit on silence. */
#include "ccsync/os/stream.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/os/fd.h"

enum { READ_STEP = 256 * 1024, BACKLOG_MAX = 256 << 20, SILENCE_STEP_SECONDS = 20 };

void stream_init(struct stream *s, int in, int out, const char *peer)
{
	*s = (struct stream){.in = in, .out = out, .peer = peer};
	fd_set_nonblocking(in);
	fd_set_nonblocking(out);
}

static bool lost(struct stream *s, struct error *err)
{
	s->broken = true;
	return error_set(err, ERROR_DISCONNECTED,
		"run the command again; it carries on where it stopped",
		"the connection to %s was lost", s->peer);
}

/* Reads once, without waiting. False at the end of the input. */
static bool read_some(struct stream *s)
{
	if (s->used >= s->input.len - s->used) {
		buf_consume(&s->input, s->used);
		s->used = 0;
	}

	const ssize_t step = read(s->in, buf_reserve(&s->input, READ_STEP), READ_STEP);
	if (step <= 0)
		return step < 0 && (errno == EAGAIN || errno == EINTR);
	s->input.len += (size_t)step;
	s->received += (size_t)step;
	return true;
}

/* Says why the peer is silent, once for each cause. False if it is given up. */
static bool explain_silence(struct stream *s, int seconds, bool *link_blamed, struct error *err)
{
	const enum stream_link link =
		s->check_link != NULL ? s->check_link(s->link_context, err) : STREAM_LINK_UP;

	if (link == STREAM_LINK_UP && seconds >= STREAM_TIMEOUT_SECONDS)
		(void)error_set(err, ERROR_FAILED,
			"its disk may be hanging; check the cluster's status and try later",
			"%s has not answered for %d s", s->peer, seconds);
	else if (link == STREAM_LINK_UP && seconds == SILENCE_STEP_SECONDS)
		log_warning(
			"%s has not answered for %d s; its disk may be hanging (Ctrl-C is safe)",
			s->peer, seconds);
	else if (link == STREAM_LINK_SILENT && !*link_blamed)
		log_warning("%s; waiting for it", err->message);
	*link_blamed = *link_blamed || link == STREAM_LINK_SILENT;
	s->broken = link == STREAM_LINK_GIVEN_UP || seconds >= STREAM_TIMEOUT_SECONDS;
	return !s->broken;
}

/* Waits until bytes were read or, if `writing`, there is room to write. */
static bool await(struct stream *s, bool writing, struct error *err)
{
	const bool reading = !writing || s->input.len - s->used < BACKLOG_MAX;
	struct pollfd fds[2] = {{.fd = reading ? s->in : -1, .events = POLLIN},
		{.fd = writing ? s->out : -1, .events = POLLOUT}};
	bool link_blamed = false;

	for (int silent = 0, next = STREAM_CHECK_SECONDS;
		poll(fds, 2, s->patient ? -1 : (next - silent) * 1000) == 0;
		silent = next, next += SILENCE_STEP_SECONDS - next % SILENCE_STEP_SECONDS)
		if (!explain_silence(s, next, &link_blamed, err))
			return false;
	return fds[0].revents == 0 || read_some(s) || lost(s, err);
}

bool stream_write(struct stream *s, const void *bytes, size_t n, struct error *err)
{
	if (s->broken)
		return lost(s, err);
	for (size_t done = 0; done < n;) {
		const ssize_t step = write(s->out, (const char *)bytes + done, n - done);

		if (step < 0 && errno != EAGAIN && errno != EINTR)
			return lost(s, err);
		if (step < 0 && !await(s, true, err))
			return false;
		done += (size_t)MAX_OF(step, 0);
	}
	s->sent += n;
	return true;
}

bool stream_peek(struct stream *s, size_t n, const uint8_t **bytes, struct error *err)
{
	if (s->broken)
		return lost(s, err);
	while (s->input.len - s->used < n)
		if (!await(s, false, err))
			return false;
	*bytes = reader_of(&s->input).next + s->used;
	return true;
}

bool stream_take(struct stream *s, size_t n, const uint8_t **bytes, struct error *err)
{
	if (!stream_peek(s, n, bytes, err))
		return false;
	s->used += n;
	return true;
}

size_t stream_available(struct stream *s)
{
	(void)read_some(s);
	return s->input.len - s->used;
}

void stream_free(struct stream *s)
{
	buf_free(&s->input);
	s->used = 0;
}

bool stream_has_lost_reader(const struct stream *s)
{
	struct pollfd out = {.fd = s->out, .events = POLLOUT};

	return poll(&out, 1, 0) > 0 && (out.revents & (POLLERR | POLLHUP)) != 0;
}
