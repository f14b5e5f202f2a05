/* A libssh2 session on a socket that never leaves a packet half sent. */
#pragma once

#include <libssh2.h>

#include "ssh/transport.h"

struct library_session {
	LIBSSH2_SESSION *ssh;
	int socket;
	struct buf queue; /* whole packets that libssh2 believes to be sent */
	size_t flushed;   /* of `queue` */
	uint64_t received;
	bool readable; /* the socket may have input; cleared once it has none */
	bool broken;   /* the socket ended, failed or was given up */
	bool timed_out;
	bool logging_in; /* acknowledge at once: sshd holds small packets back until then */
	void *auth;      /* for libssh2's keyboard-interactive callback */
};

/* Not yet connected: the caller sets `socket`. */
struct library_session *library_session_new(void);
void library_session_free(struct library_session *session);

/* Writes as much of the queue as the socket takes. */
void library_session_flush(struct library_session *session);
size_t library_session_backlog(const struct library_session *session);
/* After LIBSSH2_ERROR_EAGAIN during the login: waits for input. False if none will come. */
bool library_session_await(struct library_session *session, struct dialog *dialog, double seconds);
/* libssh2's words for its last error. */
const char *library_session_error(const struct library_session *session);

/* True for 1.11 or later, which signs with RSA as today's servers demand. */
bool library_session_is_modern(void);
