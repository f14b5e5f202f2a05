/* Reaching a path so that no link is followed unasked: at once, or else one name at a time. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/local/local.h"

void local_open_root(struct local *local)
{
	const char *root = local->tree.root;

	fd_close(&local->root);
	local->root = platform_open_folder(AT_FDCWD, root[0] != '\0' ? root : ".", true);
	local->root_fault = local->root >= 0 ? FAULT_NONE : fault_from_errno(errno);
}

static int open_folder(int parent, const char *name, bool follow, bool make)
{
	const int folder = platform_open_folder(parent, name, follow);

	if (folder >= 0 || !make || errno != ENOENT)
		return folder;
	if (mkdirat(parent, name, 0777) != 0 && errno != EEXIST)
		return -1;
	return platform_open_folder(parent, name, follow);
}

static enum fault descend(const struct local *local, const char *path, bool make, struct spot *spot)
{
	char walked[PATH_BYTES_MAX];
	const size_t len = strlen(path);
	char *name = walked;

	*spot = (struct spot){.folder = -1, .name = len > 0 ? path_name(path) : "."};
	if (local->root < 0)
		return local->root_fault;
	if (len >= sizeof(walked) || !path_is_safe(path))
		return FAULT_TOO_LONG;
	memcpy(walked, path, len + 1);
	if (path_parent_len(path) > 0) {
		walked[path_parent_len(path)] = '\0';
		spot->folder = platform_open_linkless(local->root, walked);
		if (spot->folder >= 0)
			return FAULT_NONE;
		walked[path_parent_len(path)] = '/';
	}
	for (char *slash = NULL; (slash = strchr(name, '/')) != NULL; name = slash + 1) {
		*slash = '\0';

		const bool follow = tree_follows(&local->tree, walked);
		const int next = open_folder(
			spot->folder >= 0 ? spot->folder : local->root, name, follow, make);
		fd_close(&spot->folder);
		if (next < 0)
			return errno == ELOOP && !follow ? FAULT_NOT_FOLDER
							 : fault_from_errno(errno);
		spot->folder = next;
		*slash = '/';
	}
	if (spot->folder < 0)
		spot->folder = fcntl(local->root, F_DUPFD_CLOEXEC, 0);
	return spot->folder >= 0 ? FAULT_NONE : fault_from_errno(errno);
}

/* Moves the spot to where its link leads, if it is a link that leads somewhere. */
static enum fault pass_through(const struct local *local, const char *path, struct spot *spot)
{
	struct stat st;

	if (fstatat(spot->folder, spot->name, &st, AT_SYMLINK_NOFOLLOW) != 0 ||
		!S_ISLNK(st.st_mode))
		return FAULT_NONE;

	char *whole = path_join(local->tree.root, path);
	spot->resolved = realpath(whole, NULL);
	free(whole);
	if (spot->resolved == NULL)
		return FAULT_NONE;

	char *parent = path_parent(spot->resolved);
	fd_close(&spot->folder);
	spot->folder = platform_open_folder(AT_FDCWD, parent, true);

	const enum fault fault = spot->folder >= 0 ? FAULT_NONE : fault_from_errno(errno);
	spot->name = spot->resolved[1] != '\0' ? path_name(spot->resolved) : ".";
	free(parent);
	return fault;
}

enum fault spot_open(const struct local *local, const char *path, bool through, struct spot *spot)
{
	const enum fault fault = descend(local, path, false, spot);

	if (fault != FAULT_NONE || !through || !tree_follows(&local->tree, path))
		return fault;
	return pass_through(local, path, spot);
}

enum fault spot_make(const struct local *local, const char *path, struct spot *spot)
{
	return descend(local, path, true, spot);
}

enum fault spot_stamp(const struct spot *spot, struct stamp *stamp)
{
	const int64_t now = clock_wall_ns();
	struct stat st;

	*stamp = (struct stamp){0};
	if (fstatat(spot->folder, spot->name, &st, AT_SYMLINK_NOFOLLOW) != 0)
		return errno == ENOENT ? FAULT_NONE : fault_from_errno(errno);
	*stamp = stamp_from_stat(&st, now);
	return FAULT_NONE;
}

enum fault local_stamp_of(int fd, struct stamp *stamp)
{
	const int64_t now = clock_wall_ns();
	struct stat st;

	if (fstat(fd, &st) != 0)
		return fault_from_errno(errno);
	*stamp = stamp_from_stat(&st, now);
	return FAULT_NONE;
}

enum fault spot_read(const struct spot *spot, int *fd, struct stamp *stamp)
{
	/* Without O_NONBLOCK, a FIFO would wait for a writer. */
	*fd = openat(spot->folder, spot->name,
		O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (*fd < 0)
		return errno == ELOOP || errno == ENXIO ? FAULT_NOT_FILE : fault_from_errno(errno);

	enum fault fault = local_stamp_of(*fd, stamp);
	if (fault == FAULT_NONE && stamp->type != ENTRY_FILE)
		fault = FAULT_NOT_FILE;
	if (fault != FAULT_NONE)
		fd_close(fd);
	return fault;
}

void spot_close(struct spot *spot)
{
	fd_close(&spot->folder);
	free(spot->resolved);
	spot->resolved = NULL;
}

enum fault local_open_file(
	const struct local *local, const char *path, int *fd, struct stamp *stamp)
{
	struct spot spot;
	enum fault fault = spot_open(local, path, true, &spot);

	*fd = -1;
	if (fault == FAULT_NONE)
		fault = spot_read(&spot, fd, stamp);
	spot_close(&spot);
	return fault;
}
