/*
 * One file on its way in: written beside its path, verified, and renamed. A file that may only have
 * grown is compared with the old one as it comes, and if it did, its new end is added to that.
 */
#include "tree/local/incoming.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "tree/local/read.h"
#include "tree/local/sparse.h"
#include "tree/policy.h"

enum {
	COPY_STEP = 256 * 1024,
	LOCK_TRIES = 100,
	WRITEBACK_STEP = 8 << 20,
};

struct local_incoming {
	const struct local_install_context *context;
	struct change *change;
	struct at_path at;
	char *temporary; /* its name in the folder of `at`, while it exists */
	int fd, basis;
	struct stamp basis_stamp; /* when it was opened */
	struct sparse_hole basis_hole;
	uint64_t cloned_to; /* the end of the last range that shares the basis's blocks */
	bool cannot_clone;
	struct hasher *hasher;
	uint64_t size, written_back;
	bool will_be_flushed; /* by the time of its rename; starting early overlaps that */
	/* The old file, open for writing, for as long as the content agrees with it; or -1. */
	int growing;
	uint64_t unwritten; /* bytes at the start that only the old file has */
	bool ends_in_hole;
	bool has_other_group; /* than the file that it replaces */
	struct buf scratch;
	enum fault fault;
};

static mode_t wanted_mode(const struct local_incoming *file)
{
	return policy_file_mode(file->change, &file->change->expect, file->context->umask);
}

/*
 * The helper of an interrupted run may still be writing what it had been sent. Each writer of a
 * resumable file locks it, where the disk has locks.
 */
static bool lock_exclusively(int fd)
{
	for (int tries = 0; flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++) {
		if (tries == LOCK_TRIES)
			return false;
		clock_sleep(0.02);
	}
	return true;
}

static enum fault reopen_partial(struct local_incoming *file, const char *name)
{
	const char *earlier = path_name(file->change->partial);
	const int folder = file->at.folder;

	if (!tree_is_temporary_name(earlier) || renameat(folder, earlier, folder, name) != 0)
		return FAULT_MISMATCH;
	file->temporary = xstrdup(name);
	file->size = file->change->resume;
	file->fd = openat(folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (file->fd < 0 || !lock_exclusively(file->fd) ||
		ftruncate(file->fd, (off_t)file->size) != 0 ||
		fchmod(file->fd,
			policy_temporary_mode(file->change, &file->change->expect) &
				~file->context->umask) != 0)
		return FAULT_MISMATCH;
	return local_read_hash_range(file->fd, 0, &file->size, file->hasher);
}

static enum fault create(struct local_incoming *file, const char *name)
{
	const mode_t mode =
		policy_temporary_mode(file->change, &file->change->expect) & ~file->context->umask;

	file->fd = openat(file->at.folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (file->fd < 0)
		return fault_from_errno(errno);
	file->temporary = xstrdup(name);
	if (file->change->size >= POLICY_RESUMABLE_BYTES_MIN)
		(void)lock_exclusively(file->fd);
	return FAULT_NONE;
}

/* Before any content is written, so that the right quota is charged for it. */
static void take_group(struct local_incoming *file)
{
	struct stat old, st;
	const bool replaces = file->change->expect.type == STAMP_FILE &&
		fstatat(file->at.folder, file->at.name, &old, AT_SYMLINK_NOFOLLOW) == 0;
	const gid_t group = replaces ? old.st_gid : file->context->group;

	/* For someone who is not a member of it, the folder's own group stands. */
	if ((replaces || file->context->setgid) && fstat(file->fd, &st) == 0 &&
		st.st_gid != group && fchown(file->fd, (uid_t)-1, group) != 0)
		file->has_other_group = replaces;
}

static bool is_alone_and_unchanged(const struct local_incoming *file)
{
	struct stat st;

	if (fstat(file->growing, &st) != 0 || st.st_nlink != 1)
		return false;

	const struct stamp stamp = stamp_from_stat(&st, 0);
	return stamp_matches(&file->change->expect, &stamp);
}

static void open_growing(struct local_incoming *file)
{
	file->growing = openat(file->at.folder, file->at.name,
		O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (!is_alone_and_unchanged(file))
		fd_close(&file->growing);
}

struct local_incoming *local_incoming_open(
	const struct local_install_context *context, struct change *change)
{
	struct local_incoming *file = xmalloc(sizeof(*file));
	char *name = tree_temporary_name(path_name(change->path), context->apply->run);

	*file = (struct local_incoming){.context = context,
		.change = change,
		.fd = -1,
		.basis = -1,
		.growing = -1,
		.hasher = hasher_new()};
	file->fault = at_path_open(
		context->root, change->path, change->expect.type != STAMP_ABSENT, &file->at);
	/* Whatever is there now is what the new file takes its mode from, and replaces. */
	if (file->fault == FAULT_NONE && change->expect.type == STAMP_UNKNOWN)
		file->fault = at_path_stamp(&file->at, &change->expect);
	if (file->fault == FAULT_NONE)
		file->fault = change->kind == CHANGE_FILE && change->resume > 0
			? reopen_partial(file, name)
			: create(file, name);
	if (file->fault == FAULT_NONE)
		take_group(file);
	if (file->fault == FAULT_NONE && change->may_append && change->resume == 0)
		open_growing(file);
	file->will_be_flushed = file->fault == FAULT_NONE && change->size >= WRITEBACK_STEP &&
		change->expect.type != STAMP_ABSENT &&
		(policy_must_sync(context->apply, change) || platform_replacing_flushes(file->fd));
	free(name);
	return file;
}

/* To the same offsets. With `sparse`, long runs of zeros are not written. */
static enum fault copy_range(int from, int to, uint64_t start, uint64_t end, bool sparse)
{
	uint8_t *bytes = xmalloc(COPY_STEP);
	struct sparse_hole hole = {0};
	enum fault fault = FAULT_NONE;

	for (uint64_t at = start; fault == FAULT_NONE && at < end; at += COPY_STEP) {
		const size_t step = (size_t)MIN_OF(end - at, COPY_STEP);

		if (sparse_read_at(from, &hole, bytes, step, at) != (ssize_t)step)
			fault = FAULT_MISMATCH;
		else if (!(sparse && op_is_hole(bytes, step)) && !fd_write_at(to, bytes, step, at))
			fault = fault_from_errno(errno);
	}
	free(bytes);
	return fault;
}

/* The file will be replaced after all, so the temporary one needs all of its content. */
static enum fault stop_growing(struct local_incoming *file)
{
	const enum fault fault = copy_range(file->growing, file->fd, 0, file->unwritten, true);

	file->ends_in_hole = file->ends_in_hole || file->size == file->unwritten;
	file->unwritten = 0;
	fd_close(&file->growing);
	return fault;
}

static bool old_file_has(const struct local_incoming *file, const uint8_t *bytes, size_t n)
{
	uint8_t *old = xmalloc(n);
	const bool same = fd_read_at(file->growing, old, n, file->size) == (ssize_t)n &&
		memcmp(old, bytes, n) == 0;

	free(old);
	return same;
}

/* `in_place` says that the bytes were read from the same offset of the old file. */
static enum fault append(struct local_incoming *file, const uint8_t *bytes, size_t n, bool in_place)
{
	const uint64_t old_size = file->change->expect.size;

	hasher_add(file->hasher, bytes, n);
	if (file->growing >= 0 && file->size < old_size && n > 0) {
		const size_t old = (size_t)MIN_OF(n, old_size - file->size);
		const enum fault fault = in_place || old_file_has(file, bytes, old)
			? FAULT_NONE
			: stop_growing(file);

		if (fault != FAULT_NONE)
			return fault;
		/* Where most is new, all is written, since only a whole start can be resumed. */
		if (file->growing >= 0 && old_size > file->change->size / 2) {
			file->unwritten = file->written_back = file->size += old;
			bytes += old;
			n -= old;
		}
	}
	if (n == 0)
		return FAULT_NONE;
	file->ends_in_hole = op_is_hole(bytes, n);
	if (!file->ends_in_hole && file->size >= file->cloned_to &&
		!fd_write_at(file->fd, bytes, n, file->size))
		return fault_from_errno(errno);
	file->size += n;
	if (file->will_be_flushed && file->growing < 0 &&
		file->size - file->written_back >= WRITEBACK_STEP) {
		platform_start_writeback(
			file->fd, file->written_back, file->size - file->written_back);
		file->written_back = file->size;
	}
	return FAULT_NONE;
}

/*
 * Shares the whole steps of a range with the basis, where the disk can. They are read and hashed
 * only afterwards, so an edit of the basis cannot slip in behind the hash.
 */
static void clone_from_basis(struct local_incoming *file, uint64_t offset, uint64_t len)
{
	const uint64_t whole = len - len % COPY_STEP;

	if (file->cannot_clone || file->growing >= 0 || file->size < file->cloned_to ||
		whole == 0 || offset % COPY_STEP != 0 || file->size % COPY_STEP != 0)
		return;
	if (platform_clone_range(file->basis, offset, file->fd, file->size, whole))
		file->cloned_to = file->size + whole;
	else
		file->cannot_clone = true;
}

static enum fault append_from_basis(struct local_incoming *file, uint64_t offset, uint64_t len)
{
	const struct change *change = file->change;
	enum fault fault = FAULT_NONE;

	if (file->basis < 0 &&
		at_path_open_file(file->context->root,
			change->kind == CHANGE_COPY ? change->from : change->path, &file->basis,
			&file->basis_stamp) != FAULT_NONE)
		return FAULT_MISMATCH;
	for (uint64_t done = 0; fault == FAULT_NONE && done < len;) {
		const size_t step = (size_t)MIN_OF(len - done, COPY_STEP - file->size % COPY_STEP);
		uint8_t *bytes = buf_reserve(&file->scratch, step);

		clone_from_basis(file, offset + done, len - done);
		if (sparse_read_at(file->basis, &file->basis_hole, bytes, step, offset + done) !=
			(ssize_t)step)
			return FAULT_MISMATCH;
		fault = append(file, bytes, step, offset + done == file->size);
		done += step;
	}
	return fault;
}

enum fault local_incoming_write(struct local_incoming *file, const struct op *op)
{
	if (file->fault == FAULT_NONE)
		file->fault = op->kind == OP_COPY
			? append_from_basis(file, op->offset, op->length)
			: append(file, op->bytes, (size_t)op->length, false);
	return file->fault;
}

/* Gives it the ACL of the file that it replaces, and returns the mode that lets nobody new in. */
static mode_t keep_access(const struct local_incoming *file)
{
	const mode_t wanted = wanted_mode(file);

	if (file->change->expect.type != STAMP_FILE)
		return wanted;

	const enum platform_acl acl = platform_copy_acl(file->at.folder, file->at.name, file->fd);
	mode_t mode = file->has_other_group ? policy_mode_for_other_group(wanted) : wanted;
	if (acl == PLATFORM_ACL_FAILED)
		mode &= S_IRWXU;
	file->change->narrowed = mode != wanted;
	return mode;
}

/* A new file gets no permission that the umask or a default ACL withheld from it. */
static enum fault set_final_mode(
	const struct local_incoming *file, mode_t mode, const struct stamp *fresh)
{
	const struct change *change = file->change;

	if (change->mode_rule != CHANGE_MODE_EXACT && change->expect.type != STAMP_FILE)
		mode &= fresh->mode;
	/* Some disks, such as Windows drives, have no modes to set. */
	if (mode != fresh->mode && fchmod(file->fd, mode) != 0 && errno != EPERM &&
		errno != ENOTSUP)
		return fault_from_errno(errno);
	return FAULT_NONE;
}

/* Network file systems report a failed write only when a descriptor is closed. */
static bool flush(const struct local_incoming *file)
{
	if (file->ends_in_hole && ftruncate(file->fd, (off_t)file->size) != 0)
		return false;
	if (policy_must_sync(file->context->apply, file->change))
		return platform_sync(file->fd);

	const int duplicate = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	return duplicate >= 0 && close(duplicate) == 0;
}

/* A failure leaves the old file as it was. */
static enum fault grow(struct local_incoming *file, const struct op *end)
{
	struct change *change = file->change;
	struct stamp found;
	enum fault fault = local_install_check(&file->at, &change->expect, &found);

	if (fault != FAULT_NONE)
		return fault;
	if (file->ends_in_hole && ftruncate(file->fd, (off_t)file->size) != 0)
		return fault_from_errno(errno);
	fault = copy_range(file->fd, file->growing, change->expect.size, file->size, false);
	if (fault == FAULT_NONE)
		fault = local_install_times(change, &file->at, end->stamp.mtime_ns);
	if (fault == FAULT_NONE)
		fault = at_path_stamp_fd(file->growing, &found);
	if (fault != FAULT_NONE) {
		(void)!ftruncate(file->growing, (off_t)change->expect.size);
		return fault;
	}
	change->result = found;
	change->result.racy =
		!local_install_date(change, &file->at, &found) || found.size != file->size;
	return FAULT_NONE;
}

static enum fault replace(struct local_incoming *file, const struct op *end)
{
	struct change *change = file->change;
	const struct at_path temporary = {.folder = file->at.folder, .name = file->temporary};
	struct stamp fresh = {0};

	if (!flush(file))
		return fault_from_errno(errno);

	/* NFS would rename an open file away before it replaced it, and the path would be missing.
	 */
	fd_close(&file->basis);

	const mode_t mode = keep_access(file);
	enum fault fault = at_path_stamp_fd(file->fd, &fresh);
	if (fault == FAULT_NONE)
		fault = set_final_mode(file, mode, &fresh);
	if (fault == FAULT_NONE && change->time_rule == CHANGE_TIME_SOURCE)
		fault = local_install_times(change, &temporary, end->stamp.mtime_ns);
	if (fault != FAULT_NONE)
		return fault;

	const bool edits_will_show = local_install_date(change, &temporary, &fresh);
	fault = local_install_rename(file->context, change, &temporary, &file->at);
	if (fault != FAULT_NONE)
		return fault;
	free(file->temporary);
	file->temporary = NULL;
	fault = at_path_stamp_fd(file->fd, &change->result);
	/* A size or time that is not ours shows a write that came between the rename and this stat.
	 */
	change->result.racy = !edits_will_show || change->result.size != file->size ||
		(change->time_rule == CHANGE_TIME_ARRIVAL &&
			change->result.mtime_ns >= fresh.mtime_ns);
	return fault;
}

/* The hash is of the basis, so it vouches for a clone only if the basis stayed as it was. */
static bool clones_are_verified(const struct local_incoming *file)
{
	struct stamp now;

	return file->cloned_to == 0 ||
		(at_path_stamp_fd(file->basis, &now) == FAULT_NONE &&
			stamp_matches(&file->basis_stamp, &now));
}

static enum fault commit(struct local_incoming *file, const struct op *end)
{
	if (file->size != end->length || !hash_equal(hasher_result(file->hasher), end->hash) ||
		!clones_are_verified(file))
		return FAULT_MISMATCH;
	if (file->growing >= 0 && file->size > file->change->expect.size &&
		is_alone_and_unchanged(file))
		return grow(file, end);

	const enum fault fault = file->growing >= 0 ? stop_growing(file) : FAULT_NONE;
	return fault != FAULT_NONE ? fault : replace(file, end);
}

static void release(struct local_incoming *file, bool keep_temporary)
{
	fd_close(&file->fd);
	fd_close(&file->basis);
	fd_close(&file->growing);
	if (file->temporary != NULL && !keep_temporary)
		(void)unlinkat(file->at.folder, file->temporary, 0);
	free(file->temporary);
	at_path_close(&file->at);
	hasher_free(file->hasher);
	buf_free(&file->scratch);
	free(file);
}

enum fault local_incoming_finish(struct local_incoming *file, const struct op *op)
{
	enum fault fault = op->kind == OP_FAIL ? op->fault : file->fault;

	if (fault == FAULT_NONE)
		fault = commit(file, op);
	release(file, false);
	return fault;
}

void local_incoming_abandon(struct local_incoming *file, bool disk_is_full)
{
	release(file,
		file->fault == FAULT_NONE && !disk_is_full && file->unwritten == 0 &&
			file->size >= POLICY_RESUMABLE_BYTES_MIN);
}

/* ---- A copy of a file from outside the tree, for which no hash is known ---- */

enum { OUTSIDE_STEP = 64 << 20 };

static bool open_outside(struct local_incoming *file, struct stamp *stamp)
{
	const struct change *change = file->change;

	if (!file->context->root->tree->follow_all)
		return false;
	file->basis = open(change->from, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return at_path_stamp_fd(file->basis, stamp) == FAULT_NONE && stamp->type == STAMP_FILE &&
		stamp->inode == change->from_expect.inode;
}

/* No content has to arrive, so the work would otherwise outlast the command that asked for it. */
static bool is_still_wanted(const struct local_incoming *file)
{
	const struct stream *client = file->context->root->tree->stream;

	return client == NULL || !stream_has_lost_reader(client);
}

static enum fault fill_from_outside(struct local_incoming *file, uint64_t size)
{
	const bool cloned = size > 0 && platform_clone_range(file->basis, 0, file->fd, 0, size);
	enum fault fault = FAULT_NONE;

	for (uint64_t at = 0; !cloned && fault == FAULT_NONE && at < size; at += OUTSIDE_STEP) {
		const uint64_t end = MIN_OF(size, at + OUTSIDE_STEP);

		if (!is_still_wanted(file))
			fault = FAULT_SKIPPED;
		else if (!platform_copy_range(file->basis, file->fd, at, end - at))
			fault = copy_range(file->basis, file->fd, at, end, true);
	}
	file->size = size;
	if (fault == FAULT_NONE && ftruncate(file->fd, (off_t)size) != 0)
		fault = fault_from_errno(errno);
	return fault;
}

/* A source that changed meanwhile will do only if what was copied is still its beginning. */
static bool is_true_copy(struct local_incoming *file, const struct stamp *before)
{
	struct stamp after;
	uint64_t copied = file->size, kept = file->size;

	if (at_path_stamp_fd(file->basis, &after) == FAULT_NONE && !before->racy &&
		stamp_matches(before, &after))
		return true;

	struct hasher *source = hasher_new();
	const bool same = local_read_hash_range(file->fd, 0, &copied, file->hasher) == FAULT_NONE &&
		local_read_hash_range(file->basis, 0, &kept, source) == FAULT_NONE &&
		hash_equal(hasher_result(source), hasher_result(file->hasher));
	hasher_free(source);
	return same;
}

enum fault local_incoming_copy(struct local_incoming *file)
{
	struct stamp source = {0};
	enum fault fault = file->fault;

	if (fault == FAULT_NONE)
		fault = open_outside(file, &source) ? fill_from_outside(file, source.size)
						    : FAULT_MISMATCH;
	if (fault == FAULT_NONE)
		fault = is_true_copy(file, &source) ? replace(file, &(struct op){.stamp = source})
						    : FAULT_MISMATCH;
	release(file, false);
	return fault;
}
