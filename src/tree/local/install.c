/* The last step of a change: check the target, save the old version, rename. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/clock.h"
#include "ccsync/base/file.h"
#include "ccsync/base/path.h"
#include "ccsync/base/platform.h"
#include "ccsync/tree/local/applier.h"

/* Reading a file this large again, to rule out an edit in the tick of its arrival, costs too much.
 */
enum { REREAD_BYTES_MAX = 16 << 20, COPY_STEP = 256 * 1024 };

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
	const struct timespec unchanged = {0, UTIME_OMIT};
	const int64_t old_second = change->expect.mtime_ns / NS_PER_SECOND;
	const int64_t lead = old_second - fresh->mtime_ns / NS_PER_SECOND;

	if (fresh->size > REREAD_BYTES_MAX)
		return change->time_rule == TIME_SOURCE ||
			set_times(spot, unchanged, fresh->mtime_ns - stamp_tick_ns(fresh));
	/* Python trusts its bytecode while the source has the same size and whole second. */
	if (change->time_rule == TIME_ARRIVAL && change->expect.type == ENTRY_FILE &&
		change->expect.size == fresh->size && lead >= 0 && lead < 10)
		(void)set_times(spot, unchanged, (old_second + 1) * NS_PER_SECOND);
	return false;
}

static enum fault open_trash(const struct applier *applier, const char *path, struct spot *spot)
{
	const char *trash = applier->apply->trash;
	enum fault fault = FAULT_UNSUPPORTED;

	*spot = (struct spot){.folder = -1};
	if (trash == NULL || (fault = spot_make(applier->local, trash, spot)) != FAULT_NONE)
		return fault;
	if (mkdirat(spot->folder, spot->name, 0700) != 0 && errno != EEXIST)
		return fault_from_errno(errno);
	spot_close(spot);

	char *inside = path_join(trash, path);
	fault = spot_make(applier->local, inside, spot);
	spot->resolved = inside;
	return fault;
}

static enum fault copy_link(const struct spot *from, const struct spot *to)
{
	char text[PATH_BYTES_MAX] = "";

	if (readlinkat(from->folder, from->name, text, sizeof(text) - 1) < 0 ||
		symlinkat(text, to->folder, to->name) != 0)
		return fault_from_errno(errno);
	return FAULT_NONE;
}

static bool copy_bytes(int in, int out)
{
	uint8_t *bytes = xmalloc(COPY_STEP);
	ssize_t got = 0;

	for (uint64_t at = 0; (got = fd_read_at(in, bytes, COPY_STEP, at)) > 0; at += (size_t)got)
		if (!fd_write(out, bytes, (size_t)got))
			break;
	free(bytes);
	return got == 0 && platform_sync(out);
}

/* For a trash on another disk, or one without hard links. */
static enum fault copy_to_trash(
	const struct spot *from, const struct spot *to, enum entry_type type)
{
	struct stamp stamp;
	int in = -1;

	if (type != ENTRY_FILE)
		return type == ENTRY_LINK ? copy_link(from, to) : FAULT_OTHER_DISK;

	enum fault fault = spot_read(from, &in, &stamp);
	if (fault != FAULT_NONE)
		return fault;

	int out = openat(
		to->folder, to->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, stamp.mode & 0777);
	if (out < 0 || !copy_bytes(in, out))
		fault = fault_from_errno(errno);
	if (out >= 0 && fault != FAULT_NONE)
		(void)unlinkat(to->folder, to->name, 0);
	fd_close(&in);
	fd_close(&out);
	return fault;
}

enum fault install_discard(const struct applier *applier, const char *path, const struct spot *spot,
	const struct stamp *stamp)
{
	struct spot trash;
	enum fault fault = open_trash(applier, path, &trash);

	if (fault == FAULT_NONE &&
		!platform_rename_new(spot->folder, spot->name, trash.folder, trash.name))
		fault = fault_from_errno(errno);
	if (fault == FAULT_OTHER_DISK) {
		fault = copy_to_trash(spot, &trash, stamp->type);
		if (fault == FAULT_NONE && unlinkat(spot->folder, spot->name, 0) != 0)
			fault = fault_from_errno(errno);
	}
	spot_close(&trash);
	return fault;
}

/* Gives the old version a second name in the trash, so that its path is never empty. */
static enum fault save_old(const struct applier *applier, const char *path, const struct spot *spot,
	const struct stamp *stamp)
{
	struct spot trash;
	enum fault fault = open_trash(applier, path, &trash);

	if (fault == FAULT_NONE &&
		linkat(spot->folder, spot->name, trash.folder, trash.name, 0) != 0)
		fault = copy_to_trash(spot, &trash, stamp->type);
	spot_close(&trash);
	return fault;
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

	enum fault fault = install_check(to, &change->expect, &found);
	if (fault == FAULT_NONE && found.type == ENTRY_SPECIAL && !change->trash)
		fault = FAULT_NOT_FILE;
	if (fault == FAULT_NONE && change->trash && found.type != ENTRY_ABSENT)
		fault = found.type == ENTRY_FOLDER ? FAULT_NOT_FILE
						   : save_old(applier, change->path, to, &found);
	if (fault == FAULT_NONE && renameat(from->folder, from->name, to->folder, to->name) != 0)
		fault = fault_from_errno(errno);
	return fault;
}
