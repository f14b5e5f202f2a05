/* Moving bytes between one running libssh2 channel and its three sockets. */
#pragma once

#include "ccsync/ssh/library/session.h"

/* Bytes on their way, which stay in place until they are taken, as libssh2's retries demand. */
struct flow {
	int fd; /* -1 once the flow has ended */
	struct buf held;
	size_t taken;
};

struct pump {
	struct flow flows[3]; /* standard input, output and error */
	bool input_closed;    /* the server was told */
};

/* Takes over the sockets. */
struct pump pump_new(const int fds[3]);
void pump_watch(const struct pump *pump, struct pollset *set);
/* True if anything moved. A failure of the session marks it as broken. */
bool pump_step(struct pump *pump, struct lib_session *session, LIBSSH2_CHANNEL *channel,
	const struct pollset *set);
/* True once all of the output was passed on. */
bool pump_is_done(const struct pump *pump);
void pump_free(struct pump *pump);
