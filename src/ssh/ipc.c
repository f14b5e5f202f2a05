/* Messages and descriptors on a Unix socket. */
#include "ccsync/ssh/ipc.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"

enum { READ_STEP = 16 * 1024, SEND_SECONDS = 10 };

union ancillary {
	struct cmsghdr header;
	char bytes[sizeof(struct cmsghdr) + sizeof(int) * IPC_FDS_MAX * 4];
};

struct ipc ipc_of(int fd)
{
	const struct timeval timeout = {.tv_sec = SEND_SECONDS};

	if (fd >= 0)
		(void)setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	return (struct ipc){.fd = fd, .ended = fd < 0};
}

void ipc_close(struct ipc *ipc)
{
	while (ipc->fd_count > 0)
		fd_close(&ipc->fds[--ipc->fd_count]);
	fd_close(&ipc->fd);
	buf_free(&ipc->input);
	*ipc = ipc_of(-1);
}

static bool send_all(int socket, struct iovec rest, const int *fds, size_t count)
{
	union ancillary extra = {0};
	struct msghdr header = {.msg_iov = &rest, .msg_iovlen = 1};

	if (count > 0) {
		header.msg_control = extra.bytes;
		header.msg_controllen = (socklen_t)CMSG_SPACE(count * sizeof(int));
		extra.header.cmsg_level = SOL_SOCKET;
		extra.header.cmsg_type = SCM_RIGHTS;
		extra.header.cmsg_len = (socklen_t)CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(&extra.header), fds, count * sizeof(int));
	}
	while (rest.iov_len > 0) {
		const ssize_t step = sendmsg(socket, &header, MSG_NOSIGNAL);

		if (step < 0 && errno == EINTR)
			continue;
		if (step < 0)
			return false;
		rest = (struct iovec){(char *)rest.iov_base + step, rest.iov_len - (size_t)step};
		header.msg_control = NULL;
		header.msg_controllen = 0;
	}
	return true;
}

bool ipc_send_fds(
	struct ipc *ipc, uint32_t type, const struct buf *body, const int *fds, size_t count)
{
	struct buf frame = {0};

	buf_u32(&frame, (uint32_t)(sizeof(type) + (body != NULL ? body->len : 0)));
	buf_u32(&frame, type);
	if (body != NULL)
		buf_add(&frame, body->data, body->len);

	const bool ok = send_all(ipc->fd, (struct iovec){frame.data, frame.len}, fds, count);
	buf_free(&frame);
	return ok;
}

bool ipc_send(struct ipc *ipc, uint32_t type, const struct buf *body)
{
	return ipc_send_fds(ipc, type, body, NULL, 0);
}

bool ipc_send_and_free(struct ipc *ipc, uint32_t type, struct buf *body)
{
	const bool ok = ipc_send(ipc, type, body);

	buf_free(body);
	return ok;
}

bool ipc_pass_fd(struct ipc *ipc, int fd)
{
	char byte = 0;

	return send_all(ipc->fd, (struct iovec){&byte, 1}, &fd, 1);
}

static void collect_fds(struct ipc *ipc, struct cmsghdr *rights)
{
	if (rights == NULL || rights->cmsg_level != SOL_SOCKET || rights->cmsg_type != SCM_RIGHTS)
		return;
	for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
		int fd = -1;

		memcpy(&fd, CMSG_DATA(rights) + at, sizeof(fd));
		fd_set_cloexec(fd);
		if (ipc->fd_count < IPC_FDS_MAX)
			ipc->fds[ipc->fd_count++] = fd;
		else
			fd_close(&fd);
	}
}

/* Reads once, without waiting. False if nothing came. */
static bool read_some(struct ipc *ipc)
{
	union ancillary extra = {0};
	struct iovec room = {buf_reserve(&ipc->input, READ_STEP), READ_STEP};
	struct msghdr header = {.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = extra.bytes,
		.msg_controllen = sizeof(extra.bytes)};
	const ssize_t step = recvmsg(ipc->fd, &header, MSG_DONTWAIT);

	if (step <= 0) {
		ipc->ended = step == 0 || (errno != EAGAIN && errno != EINTR);
		return false;
	}
	ipc->input.len += (size_t)step;
	collect_fds(ipc, CMSG_FIRSTHDR(&header));
	return true;
}

static bool parse(struct ipc *ipc, struct ipc_message *message)
{
	struct reader rest = reader_of(&ipc->input), peek = rest;
	uint32_t len = 0;

	if (reader_u32(&peek, &len) && (len < sizeof(message->type) || len > IPC_BODY_MAX)) {
		ipc->ended = true;
		return false;
	}
	if (!reader_bytes(&rest, &message->body))
		return false;
	ipc->used = ipc->input.len - rest.left;
	return reader_u32(&message->body, &message->type);
}

bool ipc_receive(struct ipc *ipc, int milliseconds, struct ipc_message *message)
{
	const double deadline = clock_elapsed() + milliseconds / 1000.0;

	buf_consume(&ipc->input, ipc->used);
	ipc->used = 0;
	while (!parse(ipc, message)) {
		if (!ipc->ended && read_some(ipc))
			continue;

		struct pollfd input = {.fd = ipc->fd, .events = POLLIN};
		const int left = (int)((deadline - clock_elapsed()) * 1000);

		if (ipc->ended || (milliseconds != IPC_FOR_EVER && left <= 0))
			return false;
		(void)poll(&input, 1, milliseconds == IPC_FOR_EVER ? -1 : left);
	}
	return true;
}

int ipc_take_fd(struct ipc *ipc)
{
	if (ipc->fd_count == 0)
		return -1;

	const int fd = ipc->fds[0];
	memmove(ipc->fds, ipc->fds + 1, --ipc->fd_count * sizeof(int));
	return fd;
}
