/* The lease: a link, since making one is exclusive on every file system, network ones too. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/clock.h"
#include "ccsync/base/file.h"
#include "ccsync/base/path.h"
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

/* FAULT_EXISTS means that another checkout holds it. */
static enum fault claim(const struct applier *applier, const struct spot *spot)
{
	struct stamp held;

	if (symlinkat(applier->apply->lease, spot->folder, spot->name) == 0)
		return FAULT_NONE;
	if (errno != EEXIST)
		return fault_from_errno(errno);
	if (!is_ours(applier, spot) && spot_stamp(spot, &held) == FAULT_NONE &&
		held.mtime_ns / NS_PER_SECOND > clock_wall_seconds() - LEASE_EXPIRY_SECONDS)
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
	return tree_error(tree, applier_diagnose(applier, fault), "write to", "", err);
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
