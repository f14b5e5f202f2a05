/* Putting old versions into the trash. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/local/applier.h"

enum { COPY_STEP = 256 * 1024, NAMES_MAX = 100 };

static enum fault make_folder(const struct local *local, const char *path, mode_t mode)
{
	struct spot spot;
	enum fault fault = spot_make(local, path, &spot);

	if (fault == FAULT_NONE && mkdirat(spot.folder, spot.name, mode) != 0 && errno != EEXIST)
		fault = fault_from_errno(errno);
	spot_close(&spot);
	return fault;
}

/* The path's place in this run's batch: under its own name, or else with a number. */
static enum fault open_trash(const struct applier *applier, const char *path, struct spot *spot)
{
	const char *batch = applier->apply->trash;
	struct stamp taken = {.type = ENTRY_UNKNOWN};

	*spot = (struct spot){.folder = -1};
	if (batch == NULL)
		return FAULT_UNSUPPORTED;

	enum fault fault = make_folder(applier->local, TREE_TRASH, TRASH_MODE);
	if (fault == FAULT_NONE)
		fault = make_folder(applier->local, batch, 0700);
	for (int n = 0; fault == FAULT_NONE && taken.type != ENTRY_ABSENT; n++) {
		char *place =
			n == 0 ? path_join(batch, path) : xasprintf("%s/%s.%d", batch, path, n);

		spot_close(spot);
		fault = spot_make(applier->local, place, spot);
		spot->resolved = place;
		if (fault == FAULT_NONE)
			fault = n <= NAMES_MAX ? spot_stamp(spot, &taken) : FAULT_EXISTS;
	}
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

enum fault discard_move(const struct applier *applier, const char *path, const struct spot *spot,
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

enum fault discard_copy(const struct applier *applier, const char *path, const struct spot *spot,
	const struct stamp *stamp, struct spot *copy)
{
	const enum fault fault = open_trash(applier, path, copy);

	if (fault != FAULT_NONE ||
		linkat(spot->folder, spot->name, copy->folder, copy->name, 0) == 0)
		return fault;
	return copy_to_trash(spot, copy, stamp->type);
}
