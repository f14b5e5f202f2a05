/* The data path of the libssh2 transport. */
#include "ssh/library/channel_io.h"

#include <errno.h>
#include <unistd.h>

#include "ccsync/os/file.h"

/* Eight of the largest packets that libssh2 writes. */
enum { STEP = 8 * 32700, BACKLOG_MAX = STEP };

struct channel_io channel_io_new(const int fds[3])
{
	return (struct channel_io){.buffers = {{.fd = fds[0]}, {.fd = fds[1]}, {.fd = fds[2]}}};
}

static size_t waiting(const struct channel_io_buffer *buffer)
{
	return buffer->held.len - buffer->taken;
}

static uint8_t *refill(struct channel_io_buffer *buffer)
{
	buffer->held.len = buffer->taken = 0;
	return buf_reserve(&buffer->held, STEP);
}

void channel_io_watch(const struct channel_io *io, struct pollset *set)
{
	for (int i = 0; i < 3; i++)
		if ((waiting(&io->buffers[i]) == 0) == (i == 0))
			pollset_add(set, io->buffers[i].fd, i == 0 ? POLLIN : POLLOUT);
}

static void note_failure(struct library_session *session, ssize_t result)
{
	if (result < 0 && result != LIBSSH2_ERROR_EAGAIN)
		session->broken = true;
}

static bool forward_input(struct channel_io *io, struct library_session *session,
	LIBSSH2_CHANNEL *channel, const struct pollset *set)
{
	struct channel_io_buffer *buffer = &io->buffers[0];
	bool moved = false;

	if (waiting(buffer) == 0 && pollset_ready(set, buffer->fd)) {
		const ssize_t step = read(buffer->fd, refill(buffer), STEP);

		buffer->held.len = (size_t)MAX_OF(step, 0);
		if (step == 0 || (step < 0 && errno != EAGAIN && errno != EINTR))
			fd_close(&buffer->fd);
	}
	while (waiting(buffer) > 0 && library_session_backlog(session) < BACKLOG_MAX) {
		const ssize_t step = libssh2_channel_write_ex(channel, 0,
			(const char *)buffer->held.data + buffer->taken, waiting(buffer));

		note_failure(session, step);
		if (step <= 0)
			break;
		buffer->taken += (size_t)step;
		moved = true;
	}
	if (buffer->fd < 0 && !io->input_closed) {
		const int result = libssh2_channel_send_eof(channel);

		note_failure(session, result);
		io->input_closed = result == 0;
	}
	return moved;
}

static bool forward_output(struct channel_io_buffer *buffer, struct library_session *session,
	LIBSSH2_CHANNEL *channel, int stream)
{
	bool moved = false;

	if (buffer->fd < 0)
		return false;
	if (waiting(buffer) == 0) {
		const ssize_t step =
			libssh2_channel_read_ex(channel, stream, (char *)refill(buffer), STEP);

		note_failure(session, step);
		buffer->held.len = (size_t)MAX_OF(step, 0);
		moved = step > 0;
	}
	if (waiting(buffer) > 0) {
		const ssize_t step =
			write(buffer->fd, buffer->held.data + buffer->taken, waiting(buffer));

		if (step < 0 && errno != EAGAIN && errno != EINTR)
			buffer->taken = buffer->held.len;
		buffer->taken += (size_t)MAX_OF(step, 0);
		moved = waiting(buffer) == 0;
	}
	return moved;
}

bool channel_io_step(struct channel_io *io, struct library_session *session,
	LIBSSH2_CHANNEL *channel, const struct pollset *set)
{
	bool moved = forward_input(io, session, channel, set);

	moved = forward_output(&io->buffers[1], session, channel, 0) || moved;
	moved = forward_output(&io->buffers[2], session, channel, SSH_EXTENDED_DATA_STDERR) ||
		moved;
	/* libssh2 reports the end only once both streams are read. */
	if (!channel_io_is_done(io) && waiting(&io->buffers[1]) + waiting(&io->buffers[2]) == 0 &&
		libssh2_channel_eof(channel) == 1) {
		fd_close(&io->buffers[1].fd);
		fd_close(&io->buffers[2].fd);
		moved = true;
	}
	return moved;
}

bool channel_io_is_done(const struct channel_io *io)
{
	return io->buffers[1].fd < 0;
}

void channel_io_free(struct channel_io *io)
{
	for (int i = 0; i < 3; i++) {
		fd_close(&io->buffers[i].fd);
		buf_free(&io->buffers[i].held);
		io->buffers[i].taken = 0;
	}
}
