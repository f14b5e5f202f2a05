/* The last step of a change: check the target, save the old version, rename. */
#include "tree/local/install.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "ccsync/os/clock.h"
#include "ccsync/os/platform.h"
#include "tree/local/trash.h"
#include "tree/policy.h"

/* A larger file is dated back, since reading it again to rule out an edit costs too much. */
enum { REREAD_BYTES_MAX = 16 << 20 };
/* An old version that is dated this far ahead was not dated by ccsync. */
enum { AHEAD_SECONDS = 10 };

enum fault local_install_check(
	const struct at_path *at, const struct stamp *expect, struct stamp *found)
{
	const enum fault fault = at_path_stamp(at, found);

	return fault != FAULT_NONE || stamp_matches(expect, found) ? fault : FAULT_STALE;
}

static struct timespec timespec_of(int64_t ns)
{
	const int64_t part = (ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;

	return (struct timespec){(time_t)(ns / NS_PER_SECOND - (ns < 0 && part > 0)), (long)part};
}

static bool set_times(const struct at_path *at, struct timespec atime, int64_t mtime_ns)
{
	const struct timespec times[2] = {atime, timespec_of(mtime_ns)};

	return utimensat(at->folder, at->name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

enum fault local_install_times(
	const struct change *change, const struct at_path *at, int64_t mtime_ns)
{
	const struct timespec atime = {(time_t)change->atime, change->atime != 0 ? 0 : UTIME_NOW};

	return set_times(at, atime, mtime_ns) ? FAULT_NONE : fault_from_errno(errno);
}

bool local_install_date(
	const struct change *change, const struct at_path *at, const struct stamp *fresh)
{
	const struct timespec now = {0, UTIME_NOW};
	const int64_t second = fresh->mtime_ns / NS_PER_SECOND;
	const int64_t wanted =
		policy_arrival_second(&change->expect, fresh->size, second, second + AHEAD_SECONDS);

	if (fresh->size > REREAD_BYTES_MAX)
		return change->time_rule == CHANGE_TIME_SOURCE ||
			set_times(at, now, fresh->mtime_ns - stamp_tick_ns(fresh));
	if (change->time_rule != CHANGE_TIME_ARRIVAL)
		return false;
	if (wanted != second) {
		(void)set_times(at, now, wanted * NS_PER_SECOND);
		return false;
	}
	/* No later write can bear an earlier time. A whole second back would mislead make. */
	return fresh->mtime_ns % NS_PER_SECOND != 0 && set_times(at, now, fresh->mtime_ns - 1);
}

enum fault local_install_rename(const struct local_install_context *context,
	const struct change *change, const struct at_path *from, const struct at_path *to)
{
	struct stamp found;

	if (!local_lease_keep(context->lease))
		return FAULT_SKIPPED;
	if (change->expect.type == STAMP_ABSENT) {
		if (platform_rename_new(from->folder, from->name, to->folder, to->name))
			return FAULT_NONE;
		return errno == EEXIST ? FAULT_STALE : fault_from_errno(errno);
	}

	struct at_path saved = {.folder = -1};
	enum fault fault = local_install_check(to, &change->expect, &found);
	if (fault == FAULT_NONE && found.type == STAMP_SPECIAL && !change->trash)
		fault = FAULT_NOT_FILE;
	if (fault == FAULT_NONE && change->trash && found.type != STAMP_ABSENT)
		fault = found.type == STAMP_FOLDER
			? FAULT_NOT_FILE
			: local_trash_copy(context->root, context->apply->trash, change->path, to,
				  &found, &saved);
	if (fault == FAULT_NONE && context->apply->previous != NULL &&
		change_keeps_previous(change))
		fault = local_trash_keep_previous(
			context->root, context->apply->previous, change, to, &saved);
	if (fault == FAULT_NONE && renameat(from->folder, from->name, to->folder, to->name) != 0) {
		fault = fault_from_errno(errno);
		if (saved.folder >= 0)
			(void)unlinkat(saved.folder, saved.name, 0);
	}
	at_path_close(&saved);
	return fault;
}
