/* Reading, writing and closing descriptors. */
#include "ccsync/os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_STEP = 64 * 1024 };

bool fd_write(int fd, const void *bytes, size_t n)
{
	for (size_t done = 0; done < n;) {
		const ssize_t step = write(fd, (const char *)bytes + done, n - done);

		if (step < 0 && errno != EINTR)
			return false;
		done += (size_t)MAX_OF(step, 0);
	}
	return true;
}

bool fd_write_at(int fd, const void *bytes, size_t n, uint64_t offset)
{
	for (size_t done = 0; done < n;) {
		const ssize_t step =
			pwrite(fd, (const char *)bytes + done, n - done, (off_t)(offset + done));

		if (step < 0 && errno != EINTR)
			return false;
		done += (size_t)MAX_OF(step, 0);
	}
	return true;
}

ssize_t fd_read_at(int fd, void *bytes, size_t n, uint64_t offset)
{
	size_t done = 0;

	while (done < n) {
		const ssize_t step =
			pread(fd, (char *)bytes + done, n - done, (off_t)(offset + done));

		if (step == 0)
			break;
		if (step < 0 && errno != EINTR)
			return -1;
		done += (size_t)MAX_OF(step, 0);
	}
	return (ssize_t)done;
}

bool fd_read_all(int fd, struct buf *out, size_t max)
{
	const size_t start = out->len;

	while (out->len - start <= max) {
		uint8_t *room = buf_reserve(out, READ_STEP);
		const ssize_t step = read(fd, room, out->capacity - out->len);

		if (step == 0)
			return true;
		if (step < 0 && errno != EINTR)
			return false;
		out->len += (size_t)MAX_OF(step, 0);
	}
	errno = EFBIG;
	return false;
}

void fd_set_nonblocking(int fd)
{
	(void)fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void fd_set_cloexec(int fd)
{
	(void)fcntl(fd, F_SETFD, FD_CLOEXEC);
}

void fd_close(int *fd)
{
	const int number = errno;

	if (*fd >= 0)
		(void)close(*fd);
	*fd = -1;
	errno = number;
}
