/* The lease: a link, since making one is exclusive on every file system, network ones too. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/tree/local/applier.h"

static bool is_ours(const struct applier *applier, const struct spot *spot)
{
	char text[PATH_BYTES_MAX] = "";

	return readlinkat(spot->folder, spot->name, text, sizeof(text) - 1) > 0 &&
		strcmp(text, applier->apply->lease) == 0;
}

/* The destination may be a git checkout. */
static void hide_from_git(int state_folder)
{
	int fd = openat(state_folder, ".gitignore", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd >= 0)
		(void)fd_write(fd, "*\n", 2);
	fd_close(&fd);
}

static enum fault open_lease(const struct local *local, struct spot *spot)
{
	enum fault fault = spot_open(local, TREE_LEASE, false, spot);

	if (fault == FAULT_MISSING && (fault = spot_make(local, TREE_LEASE, spot)) == FAULT_NONE)
		hide_from_git(spot->folder);
	return fault;
}

/* A lease is dated by the disk's clock, which on a network disk is not this machine's. */
static int64_t disk_seconds(const struct applier *applier, int folder)
{
	char *name = tree_temporary_name("probe", applier->apply->run);
	struct stamp probe = {0};

	if (mkdirat(folder, name, 0700) == 0) {
		(void)spot_stamp(&(struct spot){folder, name}, &probe);
		(void)unlinkat(folder, name, AT_REMOVEDIR);
	}
	free(name);
	return probe.type != ENTRY_ABSENT ? probe.mtime_ns / NS_PER_SECOND : clock_wall_seconds();
}

/* FAULT_EXISTS means that another checkout holds it. */
static enum fault claim(const struct applier *applier, const struct spot *spot)
{
	struct stamp held;

	if (symlinkat(applier->apply->lease, spot->folder, spot->name) == 0)
		return FAULT_NONE;
	if (errno != EEXIST)
		return fault_from_errno(errno);
	if (!is_ours(applier, spot) && spot_stamp(spot, &held) == FAULT_NONE &&
		llabs(disk_seconds(applier, spot->folder) - held.mtime_ns / NS_PER_SECOND) <
			LEASE_EXPIRY_SECONDS)
		return FAULT_EXISTS;
	(void)unlinkat(spot->folder, spot->name, 0);
	if (symlinkat(applier->apply->lease, spot->folder, spot->name) != 0)
		return fault_from_errno(errno);
	return FAULT_NONE;
}

bool lease_take(struct applier *applier, struct error *err)
{
	const struct tree *tree = &applier->local->tree;
	struct spot spot;

	if (applier->apply->lease == NULL)
		return true;

	enum fault fault = open_lease(applier->local, &spot);
	if (fault == FAULT_NONE)
		fault = claim(applier, &spot);
	spot_close(&spot);
	applier->renew_at = clock_wall_seconds() + LEASE_RENEW_SECONDS;
	if (fault == FAULT_EXISTS)
		return tree_lease_error(tree, err);
	if (fault == FAULT_NONE)
		return true;
	return tree_error(tree, applier_diagnose(applier, TREE_LEASE, fault), "write to", "", err);
}

void lease_renew(struct applier *applier)
{
	const int64_t now = clock_wall_seconds();
	struct spot spot;

	if (applier->apply->lease == NULL || now < applier->renew_at)
		return;
	applier->renew_at = now + LEASE_RENEW_SECONDS;
	if (spot_open(applier->local, TREE_LEASE, false, &spot) == FAULT_NONE &&
		is_ours(applier, &spot))
		(void)utimensat(spot.folder, spot.name, NULL, AT_SYMLINK_NOFOLLOW);
	spot_close(&spot);
}

void lease_release(const struct applier *applier)
{
	struct spot spot;

	if (applier->apply->lease == NULL)
		return;
	if (spot_open(applier->local, TREE_LEASE, false, &spot) == FAULT_NONE &&
		is_ours(applier, &spot))
		(void)renameat(spot.folder, spot.name, spot.folder, path_name(TREE_OWNER));
	spot_close(&spot);
}
