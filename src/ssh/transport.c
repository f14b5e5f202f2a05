/* What both transports share. */
#include "ssh/transport.h"

#include <sys/socket.h>

#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

/* macOS starts at 8 KiB. Each system caps the size, Linux silently. */
static void enlarge_buffers(int fd)
{
	const int bytes = 1 << 20;

	(void)setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof(bytes));
	(void)setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof(bytes));
}

bool transport_channel_init(struct transport_channel *channel, int ours[3])
{
	bool ok = true;

	*channel = (struct transport_channel){
		.state = TRANSPORT_OPENING, .status = SSH_NO_STATUS, .refusal = SSH_REFUSED};
	for (int i = 0; i < 3; i++) {
		int ends[2] = {-1, -1};

		ok = ok && platform_socketpair(ends);
		channel->fds[i] = ends[0];
		ours[i] = ends[1];
		if (ok) {
			enlarge_buffers(ends[0]);
			enlarge_buffers(ends[1]);
			fd_set_nonblocking(ends[1]);
		}
	}
	return ok;
}

void transport_close_fds(int fds[3])
{
	for (int i = 0; i < 3; i++)
		fd_close(&fds[i]);
}
