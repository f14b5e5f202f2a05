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
	struct stamp folder;

	/* NFS trusts the names that it has cached until it sees that their folder has changed. */
	(void)at_path_stamp(&(struct at_path){.folder = at->folder, .name = "."}, &folder);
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

	if (fault == FAULT_MISSING &&
		(fault = at_path_make(root, TREE_LEASE, 0777, at)) == FAULT_NONE)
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

static bool is_held_by_another(const struct local_lease *lease, const struct at_path *at)
{
	struct stamp held;

	return !is_ours(lease, at) && at_path_stamp(at, &held) == FAULT_NONE &&
		held.type != STAMP_ABSENT &&
		!policy_lease_has_expired(
			disk_seconds(lease, at->folder) - held.mtime_ns / NS_PER_SECOND);
}

static enum fault make_link(const struct local_lease *lease, const struct at_path *at)
{
	return symlinkat(lease->apply->lease, at->folder, at->name) == 0 ? FAULT_NONE
									 : fault_from_errno(errno);
}

static enum fault replace_if_free(const struct local_lease *lease, const struct at_path *at)
{
	if (is_held_by_another(lease, at))
		return FAULT_EXISTS;
	(void)unlinkat(at->folder, at->name, 0);
	return make_link(lease, at);
}

static enum fault claim(const struct local_lease *lease, const struct at_path *at)
{
	const struct at_path takeover = {
		.folder = at->folder, .name = path_name(POLICY_LEASE_TAKEOVER)};
	enum fault fault = make_link(lease, at);

	if (fault != FAULT_EXISTS || is_held_by_another(lease, at))
		return fault;
	fault = make_link(lease, &takeover);
	if (fault == FAULT_EXISTS)
		fault = replace_if_free(lease, &takeover);
	if (fault != FAULT_NONE)
		return fault;
	fault = replace_if_free(lease, at);
	(void)unlinkat(takeover.folder, takeover.name, 0);
	return fault;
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
	lease->checked_at = lease->renewed_at = clock_wall_seconds();
	return fault;
}

/* The helper of an interrupted run has the same text, and may have released our lease as its own.
 */
static bool still_holds(const struct local_lease *lease, const struct at_path *at)
{
	const struct at_path owner = {.folder = at->folder, .name = path_name(TREE_OWNER)};

	return is_ours(lease, at) || (is_ours(lease, &owner) && make_link(lease, at) == FAULT_NONE);
}

static void check_and_renew(struct local_lease *lease, int64_t now)
{
	struct at_path at;

	if (at_path_open(lease->root, TREE_LEASE, false, &at) != FAULT_NONE ||
		!still_holds(lease, &at)) {
		lease->lost = true;
	} else if (policy_lease_needs_renewal(now - lease->renewed_at)) {
		(void)utimensat(at.folder, at.name, NULL, AT_SYMLINK_NOFOLLOW);
		lease->renewed_at = now;
	}
	at_path_close(&at);
	lease->checked_at = now;
}

bool local_lease_keep(struct local_lease *lease)
{
	if (lease->apply->lease != NULL && lease->checked_at != clock_wall_seconds()) {
		pthread_mutex_lock(&lease->lock);

		const int64_t now = clock_wall_seconds();
		if (lease->checked_at != now)
			check_and_renew(lease, now);
		pthread_mutex_unlock(&lease->lock);
	}
	return !lease->lost;
}

bool local_lease_release(const struct local_lease *lease)
{
	struct at_path at;

	if (lease->apply->lease == NULL)
		return true;

	const bool held = at_path_open(lease->root, TREE_LEASE, false, &at) == FAULT_NONE &&
		still_holds(lease, &at);
	if (held)
		(void)renameat(at.folder, at.name, at.folder, path_name(TREE_OWNER));
	at_path_close(&at);
	return held && !lease->lost;
}
