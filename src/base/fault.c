/* The cause and the next step for each way in which a path can fail. */
#include "ccsync/base/fault.h"

#include <errno.h>
#include <string.h>

static const struct {
	int number;
	const char *text, *hint;
} faults[FAULT_COUNT] = {
	[FAULT_NONE] = {0, "no error", ""},
	[FAULT_MISSING] = {ENOENT, "no such file or folder", "check the path"},
	[FAULT_DENIED] = {EACCES, "permission denied",
		"check its owner and mode, and those of its folder"},
	[FAULT_EXISTS] = {EEXIST, "it already exists", "move it away, or choose another name"},
	[FAULT_NOT_EMPTY] = {ENOTEMPTY, "the folder is not empty", "move its content away first"},
	[FAULT_NOT_FOLDER] = {ENOTDIR, "a file or a symlink is where a folder should be",
		"move that file or symlink away"},
	[FAULT_NOT_FILE] = {EISDIR, "it is not a regular file", "check the path"},
	[FAULT_NO_SPACE] = {ENOSPC, "no space left on the disk", "free some space and try again"},
	[FAULT_NO_INODES] = {0, "the limit on the number of files is reached",
		"remove or archive some files and try again"},
	[FAULT_QUOTA] = {EDQUOT, "disk quota exceeded",
		"free some space; `ccsync doctor` checks the quota and the group"},
	[FAULT_READ_ONLY] = {EROFS, "the disk is read-only", "choose a writable place"},
	[FAULT_TOO_LONG] = {ENAMETOOLONG, "the name is too long or lies too deep",
		"shorten the path"},
	[FAULT_LOOP] = {ELOOP, "its symlinks lead in a circle", "repair or remove the symlink"},
	[FAULT_OTHER_DISK] = {EXDEV, "the two places are on different disks",
		"copy it, then remove the original"},
	[FAULT_IO] = {EIO, "the disk reported an error",
		"try again; if it happens again, check the disk or ask its administrators"},
	[FAULT_UNSUPPORTED] = {ENOTSUP, "the server or its disk cannot do that",
		"run `ccsync doctor`"},
	[FAULT_STALE] = {0, "it changed while ccsync was working", "run the command again"},
	[FAULT_MISMATCH] = {0, "what arrived is not what was sent", "run the command again"},
	[FAULT_UNSTABLE] = {0, "it keeps changing while it is read",
		"try again when nothing is writing to it"},
	[FAULT_WILL_NOT_FIT] = {0, "it will not fit", "free some space and try again"},
	[FAULT_SKIPPED] = {0, "an earlier error stopped the work", "fix that error and try again"},
	[FAULT_STALE_HANDLE] = {ESTALE,
		"another machine replaced or removed it while it was in use",
		"run the command again"},
};

enum fault fault_from_errno(int number)
{
	if (number == EPERM)
		return FAULT_DENIED;
	if (number == EFBIG)
		return FAULT_QUOTA;
	/* macOS tells this from ENOTSUP, and its disks refuse names that are not UTF-8. */
	if (number == EOPNOTSUPP || number == EILSEQ)
		return FAULT_UNSUPPORTED;
	for (size_t i = FAULT_NONE + 1; number != 0 && i < FAULT_COUNT; i++)
		if (faults[i].number == number)
			return (enum fault)i;
	return FAULT_IO;
}

const char *fault_text(enum fault fault)
{
	return faults[fault].text;
}

const char *fault_hint(enum fault fault)
{
	return faults[fault].hint;
}

bool fault_is_full(enum fault fault)
{
	return fault == FAULT_NO_SPACE || fault == FAULT_NO_INODES || fault == FAULT_QUOTA;
}

static bool explain(
	struct error *err, enum fault fault, const char *verb, const char *path, const char *cause)
{
	/* The middle of a very long path gives way, so that the cause still fits. */
	const size_t len = strlen(path), half = ERROR_TEXT_MAX / 3;
	const bool cut = len > 2 * half;

	(void)error_set(err, ERROR_FAILED, fault_hint(fault), "cannot %s %.*s%s%s: %s", verb,
		(int)(cut ? half : len), path, cut ? "..." : "", cut ? path + len - half : "",
		cause);
	err->fault = fault;
	return false;
}

bool fault_error(struct error *err, enum fault fault, const char *verb, const char *path)
{
	return explain(err, fault, verb, path, fault_text(fault));
}

bool fault_errno_error(struct error *err, const char *verb, const char *path)
{
	const int number = errno;

	return explain(err, fault_from_errno(number), verb, path, strerror(number));
}
