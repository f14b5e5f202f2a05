/* A libssh2 session on a socket that never leaves a packet half sent. */
#pragma once

#include <libssh2.h>

#include "ccsync/ssh/link.h"

struct lib_session {
	LIBSSH2_SESSION *ssh;
	int socket;
	struct buf queue; /* whole packets that libssh2 believes to be sent */
	size_t flushed;   /* of `queue` */
	uint64_t received;
	bool readable; /* the socket may have input; cleared once it has none */
	bool broken;   /* the socket ended, failed or was given up */
	bool timed_out;
	bool logging_in;  /* acknowledge at once: sshd holds small packets back until then */
	void *conversing; /* for libssh2's keyboard-interactive callback */
};

/* Not yet connected: the caller sets `socket`. */
struct lib_session *lib_session_new(void);
void lib_session_free(struct lib_session *session);

/* Writes as much of the queue as the socket takes. */
void lib_session_flush(struct lib_session *session);
size_t lib_session_backlog(const struct lib_session *session);
/* After LIBSSH2_ERROR_EAGAIN during the login: waits for input. False if none will come. */
bool lib_session_await(struct lib_session *session, struct dialog *dialog, double seconds);
/* libssh2's words for its last error. */
const char *lib_session_error(const struct lib_session *session);

/* True for 1.11 or later, which signs with RSA as today's servers demand. */
bool lib_is_modern(void);

/* A socket to the host: over TCP, or to its ProxyCommand or ProxyJump. */
bool lib_dial(const struct login *login, int *socket, struct error *err);
/* How long to wait for the host's first words. */
double lib_dial_seconds(const struct ssh_config *config);

/* The link over a session that is logged in, which it takes over. */
struct link *lib_link_new(struct lib_session *session);
