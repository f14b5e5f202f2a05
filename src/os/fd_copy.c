/* Copying between descriptors, a step at a time. */
#include "ccsync/os/fd_copy.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { STEP = 256 * 1024 };

static bool is_temporary(int number)
{
	return number == EAGAIN || number == EINTR;
}

struct pollfd fd_copy_wanted(const struct fd_copy *copy)
{
	if (copy->ended)
		return (struct pollfd){.fd = -1};
	return copy->written < copy->held.len ? (struct pollfd){.fd = copy->to, .events = POLLOUT}
					      : (struct pollfd){.fd = copy->from, .events = POLLIN};
}

static bool refill(struct fd_copy *copy)
{
	copy->held.len = copy->written = 0;

	const ssize_t step = read(copy->from, buf_reserve(&copy->held, STEP), STEP);
	copy->held.len = (size_t)MAX_OF(step, 0);
	copy->ended = step == 0 || (step < 0 && !is_temporary(errno));
	if (copy->ended && copy->pass_end)
		(void)shutdown(copy->to, SHUT_WR);
	return step > 0;
}

bool fd_copy_step(struct fd_copy *copy)
{
	if (copy->written == copy->held.len && !refill(copy))
		return copy->ended;

	const ssize_t step =
		write(copy->to, copy->held.data + copy->written, copy->held.len - copy->written);
	copy->written += (size_t)MAX_OF(step, 0);
	if (step < 0 && !is_temporary(errno)) {
		copy->write_error = errno;
		copy->ended = true;
	}
	return step > 0 || copy->ended;
}

void fd_copy_run(struct fd_copy *copy)
{
	while (!copy->ended) {
		if (fd_copy_step(copy))
			continue;

		struct pollfd wanted = fd_copy_wanted(copy);
		(void)poll(&wanted, 1, -1);
	}
}
