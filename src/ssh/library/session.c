/*
 * libssh2 loses or repeats data, or hangs, when a packet is half sent and anything else sends. So
 * it is told that every packet went out whole, and the queue here does the waiting.
 */
#include "ssh/library/session.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "ccsync/os/file.h"

static ssize_t or_errno(ssize_t result)
{
	return result >= 0 ? result : -(errno == EINTR ? EAGAIN : errno);
}

/* libssh2 also speaks to the agent through these two. */
static ssize_t send_whole(int fd, const void *bytes, size_t n, int flags, void **context)
{
	struct library_session *session = *context;

	if (fd != session->socket)
		return or_errno(send(fd, bytes, n, flags));
	if (session->broken)
		return -EPIPE;
	buf_add(&session->queue, bytes, n);
	return (ssize_t)n;
}

static void acknowledge_now(int socket)
{
#ifdef TCP_QUICKACK
	const int on = 1;

	(void)setsockopt(socket, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof(on));
#else
	(void)socket;
#endif
}

static ssize_t receive_counted(int fd, void *bytes, size_t n, int flags, void **context)
{
	struct library_session *session = *context;

	if (fd != session->socket)
		return or_errno(recv(fd, bytes, n, flags));
	if (session->broken)
		return -ECONNRESET;
	/* Every write begins with a read; this saves the system call. */
	if (!session->readable)
		return -EAGAIN;

	const ssize_t step = or_errno(recv(fd, bytes, n, flags));
	session->readable = step > 0;
	session->received += (uint64_t)MAX_OF(step, 0);
	session->broken = step <= 0 && step != -EAGAIN;
	if (session->logging_in && step == -EAGAIN)
		acknowledge_now(fd);
	return step;
}

static void set_callback(LIBSSH2_SESSION *ssh, int which, void (*function)(void))
{
#if LIBSSH2_VERSION_NUM >= 0x010b01
	(void)libssh2_session_callback_set2(ssh, which, function);
#else
	void *untyped = NULL;

	memcpy(&untyped, &function, sizeof(untyped));
	(void)libssh2_session_callback_set(ssh, which, untyped);
#endif
}

struct library_session *library_session_new(void)
{
	struct library_session *session = xcalloc(1, sizeof(*session));

	session->socket = -1;
	session->logging_in = true;
	session->ssh = xcheck(
		libssh2_init(0) == 0 ? libssh2_session_init_ex(NULL, NULL, NULL, session) : NULL);
	set_callback(session->ssh, LIBSSH2_CALLBACK_SEND, (void (*)(void))send_whole);
	set_callback(session->ssh, LIBSSH2_CALLBACK_RECV, (void (*)(void))receive_counted);
	libssh2_session_set_blocking(session->ssh, 0);
	return session;
}

void library_session_free(struct library_session *session)
{
	if (session == NULL)
		return;
	if (!session->broken && session->received > 0) {
		(void)libssh2_session_disconnect(session->ssh, "closed by ccsync");
		library_session_flush(session);
	}
	/* With every call failing, freeing waits for no answer. */
	session->broken = true;
	(void)libssh2_session_free(session->ssh);
	libssh2_exit();
	fd_close(&session->socket);
	buf_free(&session->queue);
	free(session);
}

size_t library_session_backlog(const struct library_session *session)
{
	return session->queue.len - session->flushed;
}

void library_session_flush(struct library_session *session)
{
	if (session->broken || library_session_backlog(session) == 0)
		return;

	const ssize_t step = or_errno(send(session->socket, session->queue.data + session->flushed,
		library_session_backlog(session), MSG_NOSIGNAL));
	session->broken = step < 0 && step != -EAGAIN;
	session->flushed += (size_t)MAX_OF(step, 0);
	if (session->flushed >= library_session_backlog(session)) {
		buf_consume(&session->queue, session->flushed);
		session->flushed = 0;
	}
}

bool library_session_await(struct library_session *session, struct dialog *dialog, double seconds)
{
	library_session_flush(session);
	if (session->readable || session->broken)
		return !session->broken;

	const short events = library_session_backlog(session) > 0 ? POLLIN | POLLOUT : POLLIN;
	session->readable = dialog_wait(dialog, session->socket, events, seconds);
	session->broken = session->timed_out = !session->readable;
	return !session->broken;
}

const char *library_session_error(const struct library_session *session)
{
	char *message = NULL;

	(void)libssh2_session_last_error(session->ssh, &message, NULL, 0);
	return message != NULL ? message : "";
}

bool library_session_is_modern(void)
{
	return libssh2_version(0x010b00) != NULL;
}
