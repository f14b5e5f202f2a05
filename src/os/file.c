/* Reading, replacing and locking files. */
#include "ccsync/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/platform.h"

bool file_read(struct buf *out, const char *path, size_t max, bool *found, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (found != NULL) {
		*found = fd >= 0 || (errno != ENOENT && errno != ENOTDIR);
		if (!*found)
			return true;
	}

	struct stat st;
	const bool too_large =
		fd >= 0 && fstat(fd, &st) == 0 && (uint64_t)st.st_size > max && S_ISREG(st.st_mode);
	const bool ok = fd >= 0 && !too_large && fd_read_all(fd, out, max);
	fd_close(&fd);
	if (too_large || (!ok && errno == EFBIG))
		return error_set(err, ERROR_FAILED, "check that it is the right file",
			"cannot read %s: it is larger than the limit of %zu bytes", path, max);
	return ok || fault_errno_error(err, "read", path);
}

bool file_replace(
	const char *path, const struct buf *content, enum file_durability how, struct error *err)
{
	char *temporary = xasprintf("%s.XXXXXX", path);
	const int fd = mkstemp(temporary);
	bool ok = fd >= 0 && fd_write(fd, content->data, content->len) &&
		(how == FILE_WRITE_QUICK || platform_sync(fd));

	if (fd >= 0 && close(fd) != 0)
		ok = false;
	if (!ok || rename(temporary, path) != 0) {
		ok = fault_errno_error(err, "write", path);
		if (fd >= 0)
			(void)unlink(temporary);
	}
	free(temporary);
	return ok;
}

bool file_make_folders(const char *path, mode_t mode, struct error *err)
{
	if (path[0] == '\0' || mkdir(path, mode) == 0 || errno == EEXIST)
		return true;
	if (errno != ENOENT)
		return fault_errno_error(err, "create", path);
	return file_make_parents(path, mode, err) &&
		(mkdir(path, mode) == 0 || errno == EEXIST ||
			fault_errno_error(err, "create", path));
}

bool file_make_parents(const char *path, mode_t mode, struct error *err)
{
	char *parent = path_parent(path);
	const bool ok = file_make_folders(parent, mode, err);

	free(parent);
	return ok;
}

static bool open_and_lock(const char *path, int operation, int *fd)
{
	*fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (*fd >= 0 && flock(*fd, operation) != 0)
		fd_close(fd);
	return *fd >= 0;
}

bool file_try_lock(const char *path, int *fd)
{
	return open_and_lock(path, LOCK_EX | LOCK_NB, fd);
}

bool file_lock(const char *path, int *fd, struct error *err)
{
	/* The follower often holds a lock for a moment, which is not worth a note. */
	const double quiet_until = clock_elapsed() + 0.5;

	do {
		if (file_try_lock(path, fd))
			return true;
		if (errno != EWOULDBLOCK)
			return fault_errno_error(err, "lock", path);
		clock_sleep(0.002);
	} while (clock_elapsed() < quiet_until);
	log_note("waiting for another ccsync command to finish");
	return open_and_lock(path, LOCK_EX, fd) || fault_errno_error(err, "lock", path);
}
