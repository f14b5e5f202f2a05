/* Reaching a path so that no link is followed unasked: at once, or else one name at a time. */
#include "tree/local/at_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

struct at_path_root at_path_open_root(const struct tree *tree)
{
	const int fd =
		platform_open_folder(AT_FDCWD, tree->root[0] != '\0' ? tree->root : ".", true);

	return (struct at_path_root){
		.tree = tree, .fd = fd, .fault = fd >= 0 ? FAULT_NONE : fault_from_errno(errno)};
}

/* Makes a missing one with `make_mode`, unless that is 0. */
static int open_folder(int parent, const char *name, bool follow, mode_t make_mode)
{
	const int folder = platform_open_folder(parent, name, follow);

	if (folder >= 0 || make_mode == 0 || errno != ENOENT)
		return folder;
	if (mkdirat(parent, name, make_mode) != 0 && errno != EEXIST)
		return -1;
	return platform_open_folder(parent, name, follow);
}

static enum fault descend(
	const struct at_path_root *root, const char *path, mode_t make_mode, struct at_path *at)
{
	char walked[PATH_BYTES_MAX];
	const size_t len = strlen(path);
	char *name = walked;

	*at = (struct at_path){.folder = -1, .name = len > 0 ? path_name(path) : "."};
	if (root->fd < 0)
		return root->fault;
	if (len >= sizeof(walked) || !path_is_safe(path))
		return FAULT_TOO_LONG;
	memcpy(walked, path, len + 1);
	if (path_parent_len(path) > 0) {
		walked[path_parent_len(path)] = '\0';
		at->folder = platform_open_linkless(root->fd, walked);
		if (at->folder >= 0)
			return FAULT_NONE;
		walked[path_parent_len(path)] = '/';
	}
	for (char *slash = NULL; (slash = strchr(name, '/')) != NULL; name = slash + 1) {
		*slash = '\0';

		const bool follow = tree_follows(root->tree, walked);
		const int next = open_folder(
			at->folder >= 0 ? at->folder : root->fd, name, follow, make_mode);
		fd_close(&at->folder);
		if (next < 0)
			return errno == ELOOP && !follow ? FAULT_NOT_FOLDER
							 : fault_from_errno(errno);
		at->folder = next;
		*slash = '/';
	}
	if (at->folder < 0)
		at->folder = fcntl(root->fd, F_DUPFD_CLOEXEC, 0);
	return at->folder >= 0 ? FAULT_NONE : fault_from_errno(errno);
}

/* If the name is a link that leads somewhere, makes `at` name that place instead. */
static enum fault follow_link(const struct at_path_root *root, const char *path, struct at_path *at)
{
	struct stat st;

	if (fstatat(at->folder, at->name, &st, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISLNK(st.st_mode))
		return FAULT_NONE;

	char *whole = path_join(root->tree->root, path);
	at->resolved = realpath(whole, NULL);
	free(whole);
	if (at->resolved == NULL)
		return FAULT_NONE;

	char *parent = path_parent(at->resolved);
	fd_close(&at->folder);
	at->folder = platform_open_folder(AT_FDCWD, parent, true);

	const enum fault fault = at->folder >= 0 ? FAULT_NONE : fault_from_errno(errno);
	at->name = at->resolved[1] != '\0' ? path_name(at->resolved) : ".";
	free(parent);
	return fault;
}

enum fault at_path_open(
	const struct at_path_root *root, const char *path, bool through, struct at_path *at)
{
	const enum fault fault = descend(root, path, 0, at);

	if (fault != FAULT_NONE || !through || !tree_follows(root->tree, path))
		return fault;
	return follow_link(root, path, at);
}

enum fault at_path_make(
	const struct at_path_root *root, const char *path, mode_t mode, struct at_path *at)
{
	return descend(root, path, mode, at);
}

enum fault at_path_stamp(const struct at_path *at, struct stamp *stamp)
{
	const int64_t now = clock_wall_ns();
	struct stat st;

	*stamp = (struct stamp){0};
	if (!platform_stat_fresh(at->folder, at->name, &st))
		return errno == ENOENT ? FAULT_NONE : fault_from_errno(errno);
	*stamp = stamp_from_stat(&st, now);
	return FAULT_NONE;
}

enum fault at_path_stamp_fd(int fd, struct stamp *stamp)
{
	const int64_t now = clock_wall_ns();
	struct stat st;

	if (fstat(fd, &st) != 0)
		return fault_from_errno(errno);
	*stamp = stamp_from_stat(&st, now);
	return FAULT_NONE;
}

enum fault at_path_read(const struct at_path *at, int *fd, struct stamp *stamp)
{
	/* Without O_NONBLOCK, a FIFO would wait for a writer. */
	*fd = openat(
		at->folder, at->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (*fd < 0)
		return errno == ELOOP || errno == ENXIO ? FAULT_NOT_FILE : fault_from_errno(errno);

	enum fault fault = at_path_stamp_fd(*fd, stamp);
	if (fault == FAULT_NONE && stamp->type != STAMP_FILE)
		fault = FAULT_NOT_FILE;
	if (fault != FAULT_NONE)
		fd_close(fd);
	return fault;
}

void at_path_close(struct at_path *at)
{
	fd_close(&at->folder);
	free(at->resolved);
	at->resolved = NULL;
}

enum fault at_path_open_file(
	const struct at_path_root *root, const char *path, int *fd, struct stamp *stamp)
{
	struct at_path at;
	enum fault fault = at_path_open(root, path, true, &at);

	*fd = -1;
	if (fault == FAULT_NONE)
		fault = at_path_read(&at, fd, stamp);
	at_path_close(&at);
	return fault;
}
