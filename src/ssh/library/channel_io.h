/* Moving bytes between one running libssh2 channel and its three sockets. */
#pragma once

#include "ssh/library/session.h"

/* Bytes on their way, which stay in place until they are taken, as libssh2's retries demand. */
struct channel_io_buffer {
	int fd; /* -1 once the flow has ended */
	struct buf held;
	size_t taken;
};

struct channel_io {
	struct channel_io_buffer buffers[3]; /* standard input, output and error */
	bool input_closed;                   /* the server was told */
};

/* Takes over the sockets. */
struct channel_io channel_io_new(const int fds[3]);
void channel_io_watch(const struct channel_io *io, struct pollset *set);
/* True if anything moved. A failure of the session marks it as broken. */
bool channel_io_step(struct channel_io *io, struct library_session *session,
	LIBSSH2_CHANNEL *channel, const struct pollset *set);
/* True once all of the output was passed on. */
bool channel_io_is_done(const struct channel_io *io);
void channel_io_free(struct channel_io *io);
