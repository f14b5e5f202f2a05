/* The lease: a link, since making one is exclusive on every file system, network ones too. */
#include "tree/local/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "tree/policy.h"

static bool is_ours(const struct local_lease *lease, const struct at_path *at)
{
	char text[PATH_BYTES_MAX] = "";

	return readlinkat(at->folder, at->name, text, sizeof(text) - 1) > 0 &&
		strcmp(text, lease->apply->lease) == 0;
}

static void write_gitignore(int state_folder)
{
	int fd = openat(state_folder, path_name(POLICY_GITIGNORE),
		O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd >= 0)
		(void)fd_write(fd, POLICY_GITIGNORE_TEXT, strlen(POLICY_GITIGNORE_TEXT));
	fd_close(&fd);
}

static enum fault open_lease(const struct at_path_root *root, struct at_path *at)
{
	enum fault fault = at_path_open(root, TREE_LEASE, false, at);

	if (fault == FAULT_MISSING && (fault = at_path_make(root, TREE_LEASE, at)) == FAULT_NONE)
		write_gitignore(at->folder);
	return fault;
}

/* A lease is dated by the disk's clock, which on a network disk is not this machine's. */
static int64_t disk_seconds(const struct local_lease *lease, int folder)
{
	char *name = tree_temporary_name("probe", lease->apply->run);
	struct stamp probe = {0};

	if (mkdirat(folder, name, 0700) == 0) {
		(void)at_path_stamp(&(struct at_path){.folder = folder, .name = name}, &probe);
		(void)unlinkat(folder, name, AT_REMOVEDIR);
	}
	free(name);
	return probe.type != STAMP_ABSENT ? probe.mtime_ns / NS_PER_SECOND : clock_wall_seconds();
}

static enum fault claim(const struct local_lease *lease, const struct at_path *at)
{
	struct stamp held;

	if (symlinkat(lease->apply->lease, at->folder, at->name) == 0)
		return FAULT_NONE;
	if (errno != EEXIST)
		return fault_from_errno(errno);
	if (!is_ours(lease, at) && at_path_stamp(at, &held) == FAULT_NONE &&
		!policy_lease_has_expired(
			disk_seconds(lease, at->folder) - held.mtime_ns / NS_PER_SECOND))
		return FAULT_EXISTS;
	(void)unlinkat(at->folder, at->name, 0);
	if (symlinkat(lease->apply->lease, at->folder, at->name) != 0)
		return fault_from_errno(errno);
	return FAULT_NONE;
}

enum fault local_lease_take(struct local_lease *lease)
{
	struct at_path at;

	if (lease->apply->lease == NULL)
		return FAULT_NONE;

	enum fault fault = open_lease(lease->root, &at);
	if (fault == FAULT_NONE)
		fault = claim(lease, &at);
	at_path_close(&at);
	lease->renewed_at = clock_wall_seconds();
	return fault;
}

void local_lease_renew(struct local_lease *lease)
{
	const int64_t now = clock_wall_seconds(), age = now - lease->renewed_at;
	struct at_path at;

	if (lease->apply->lease == NULL || !policy_lease_needs_renewal(MAX_OF(age, 0)))
		return;
	lease->renewed_at = now;
	if (at_path_open(lease->root, TREE_LEASE, false, &at) == FAULT_NONE && is_ours(lease, &at))
		(void)utimensat(at.folder, at.name, NULL, AT_SYMLINK_NOFOLLOW);
	at_path_close(&at);
}

void local_lease_release(const struct local_lease *lease)
{
	struct at_path at;

	if (lease->apply->lease == NULL)
		return;
	if (at_path_open(lease->root, TREE_LEASE, false, &at) == FAULT_NONE && is_ours(lease, &at))
		(void)renameat(at.folder, at.name, at.folder, path_name(TREE_OWNER));
	at_path_close(&at);
}
