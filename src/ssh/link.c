/* What both transports share. */
#include "ccsync/ssh/link.h"

#include <sys/socket.h>

#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

void pollset_add(struct pollset *set, int fd, short events)
{
	if (fd >= 0)
		*ARRAY_PUSH(set) = (struct pollfd){fd, events, 0};
}

bool pollset_ready(const struct pollset *set, int fd)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i].fd == fd && set->items[i].revents != 0)
			return true;
	return false;
}

/* macOS starts at 8 KiB. Each system caps the size, Linux silently. */
static void widen(int fd)
{
	const int bytes = 1 << 20;

	(void)setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof(bytes));
	(void)setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof(bytes));
}

bool link_channel_init(struct link_channel *channel, int ours[3])
{
	bool ok = true;

	*channel = (struct link_channel){.state = CHANNEL_OPENING, .status = SSH_NO_STATUS};
	for (int i = 0; i < 3; i++) {
		int ends[2] = {-1, -1};

		ok = ok && platform_socketpair(ends);
		channel->fds[i] = ends[0];
		ours[i] = ends[1];
		if (ok) {
			widen(ends[0]);
			widen(ends[1]);
			fd_set_nonblocking(ends[1]);
		}
	}
	return ok;
}

void link_close_fds(int fds[3])
{
	for (int i = 0; i < 3; i++)
		fd_close(&fds[i]);
}
