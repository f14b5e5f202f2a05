/* The last step of a change: check the target, save the old version, rename. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "ccsync/os/clock.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/local/applier.h"

/* Reading a file this large again, to rule out an edit in the tick of its arrival, costs too much.
 */
enum { REREAD_BYTES_MAX = 16 << 20 };

enum fault install_check(const struct spot *spot, const struct stamp *expect, struct stamp *found)
{
	const enum fault fault = spot_stamp(spot, found);

	return fault != FAULT_NONE || stamp_matches(expect, found) ? fault : FAULT_STALE;
}

mode_t install_mode(const struct applier *applier, const struct change *change)
{
	if (change->mode_rule == MODE_EXACT)
		return change->mode;
	if (change->mode_rule == MODE_KEEP && change->expect.type == ENTRY_FILE)
		return change->expect.mode & 0777;
	return change->mode & 0777 & ~applier->umask;
}

static struct timespec timespec_of(int64_t ns)
{
	const int64_t part = (ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;

	return (struct timespec){(time_t)(ns / NS_PER_SECOND - (ns < 0 && part > 0)), (long)part};
}

static bool set_times(const struct spot *spot, struct timespec atime, int64_t mtime_ns)
{
	const struct timespec times[2] = {atime, timespec_of(mtime_ns)};

	return utimensat(spot->folder, spot->name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

enum fault install_times(const struct change *change, const struct spot *spot, int64_t mtime_ns)
{
	const struct timespec atime = {(time_t)change->atime, change->atime != 0 ? 0 : UTIME_NOW};

	return set_times(spot, atime, mtime_ns) ? FAULT_NONE : fault_from_errno(errno);
}

bool install_date(const struct change *change, const struct spot *spot, const struct stamp *fresh)
{
	const struct timespec now = {0, UTIME_NOW};
	const int64_t old_second = change->expect.mtime_ns / NS_PER_SECOND;
	const int64_t lead = old_second - fresh->mtime_ns / NS_PER_SECOND;

	if (fresh->size > REREAD_BYTES_MAX)
		return change->time_rule == TIME_SOURCE ||
			set_times(spot, now, fresh->mtime_ns - stamp_tick_ns(fresh));
	/* Python trusts its bytecode while the source has the same size and whole second. */
	if (change->time_rule == TIME_ARRIVAL && change->expect.type == ENTRY_FILE &&
		change->expect.size == fresh->size && lead >= 0 && lead < 10)
		(void)set_times(spot, now, (old_second + 1) * NS_PER_SECOND);
	return false;
}

enum fault install_rename(const struct applier *applier, const struct change *change,
	const struct spot *from, const struct spot *to)
{
	struct stamp found;

	if (change->expect.type == ENTRY_ABSENT) {
		if (platform_rename_new(from->folder, from->name, to->folder, to->name))
			return FAULT_NONE;
		return errno == EEXIST ? FAULT_STALE : fault_from_errno(errno);
	}

	struct spot saved = {.folder = -1};
	enum fault fault = install_check(to, &change->expect, &found);
	if (fault == FAULT_NONE && found.type == ENTRY_SPECIAL && !change->trash)
		fault = FAULT_NOT_FILE;
	if (fault == FAULT_NONE && change->trash && found.type != ENTRY_ABSENT)
		fault = found.type == ENTRY_FOLDER
			? FAULT_NOT_FILE
			: discard_copy(applier, change->path, to, &found, &saved);
	if (fault == FAULT_NONE && renameat(from->folder, from->name, to->folder, to->name) != 0) {
		fault = fault_from_errno(errno);
		if (saved.folder >= 0)
			(void)unlinkat(saved.folder, saved.name, 0);
	}
	spot_close(&saved);
	return fault;
}
