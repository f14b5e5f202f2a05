/*
 * Each fetch starts a little before the end of the copy: bytes that the copy has are compared, and
 * the rest are appended. So a copy is a true prefix at every instant, and needs no record to
 * resume.
 */
#include "jobs/logs/append.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/query.h"

enum {
	SAMPLE_BYTES = 4096,
	/* Asked for before the sizes are known, and so before progress can be shown. */
	FIRST_BYTES_EACH = 256 * 1024,
	FIRST_BYTES_IN_ALL = 4 << 20,
	BLOCK_BYTES = 64 * 1024,
	BATCHES_MAX = 6,
};

struct copy {
	struct log_append *append;
	uint64_t size, source_size; /* `source_size` is 0 until it has been seen */
	int64_t mtime;
	bool pending, is_new;
	bool compare_all; /* compare all of it in this batch */
	bool verified;    /* all of it is known to match */
	bool differs;
	bool hashed; /* `source_hash` is that of the first `size` bytes of the file */
	struct hash source_hash;
};

struct batch {
	struct copy **owners; /* of each fetch */
	struct tree_fetch *fetches;
	size_t count;
	const struct meter *meter;
	uint64_t done, total, first_bytes;
	mode_t umask;
	/* The fetch that is arriving. */
	size_t index;
	struct copy *copy;
	uint64_t position;
	int fd;
};

static bool open_copy(const struct copy *copy, int *fd, struct error *err)
{
	if (*fd < 0)
		*fd = open(copy->append->to, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	return *fd >= 0 || fault_errno_error(err, "write", copy->append->to);
}

static bool has_bytes(int fd, const uint8_t *bytes, size_t n, uint64_t offset)
{
	uint8_t block[BLOCK_BYTES];

	for (size_t at = 0; at < n; at += sizeof(block)) {
		const size_t len = MIN_OF(n - at, sizeof(block));

		if (fd_read_at(fd, block, len, offset + at) != (ssize_t)len ||
			memcmp(block, bytes + at, len) != 0)
			return false;
	}
	return true;
}

static bool compare_and_append(struct batch *batch, const struct op *op, struct error *err)
{
	struct copy *copy = batch->copy;
	const size_t old = (size_t)MIN_OF(op->length, copy->size - batch->position);

	batch->done += op->length;
	if (batch->total > 0)
		(void)meter_update(batch->meter, MIN_OF(batch->done, batch->total), batch->total,
			copy->append->from);
	if (!open_copy(copy, &batch->fd, err))
		return false;
	copy->differs = copy->differs || !has_bytes(batch->fd, op->bytes, old, batch->position);
	if (copy->differs)
		return true;
	if (!fd_write_at(batch->fd, op->bytes + old, op->length - old, copy->size))
		return fault_errno_error(err, "write", copy->append->to);
	batch->position += op->length;
	copy->size += op->length - old;
	copy->append->changed |= op->length > old;
	return true;
}

/* The copy takes the file's time. It is private until the file's mode is known. */
static void set_attributes(const struct batch *batch, const struct stamp *source)
{
	const struct timespec times[2] = {
		{0, UTIME_OMIT}, {(time_t)(source->mtime_ns / NS_PER_SECOND), 0}};

	if (batch->copy->is_new)
		(void)fchmod(batch->fd, (source->mode & 0066 & ~batch->umask) | 0600);
	(void)futimens(batch->fd, times);
}

static bool finish_copy(struct batch *batch, const struct tree_fetch *fetch,
	const struct stamp *source, struct error *err)
{
	struct copy *copy = batch->copy;
	const bool touched = source->mtime_ns / NS_PER_SECOND != copy->mtime;
	/* A file that keeps growing is fetched up to the size at which it was first seen. */
	const bool first_fetch = copy->source_size == 0;

	if (copy->is_new && source->mtime_ns / NS_PER_SECOND < copy->append->not_before) {
		copy->append->fault = FAULT_MISSING;
		copy->append->changed = false;
		return unlink(copy->append->to) == 0 || errno == ENOENT ||
			fault_errno_error(err, "remove", copy->append->to);
	}
	copy->differs = copy->differs || batch->position < copy->size;
	if (copy->differs)
		return true;
	copy->verified = copy->verified || fetch->offset == 0;
	/* A file that was written to and has not grown may have changed between the samples. */
	copy->compare_all = !copy->verified && touched && !copy->append->changed;
	copy->pending = copy->compare_all || (copy->size < source->size && first_fetch);
	copy->source_size = source->size;
	if (!open_copy(copy, &batch->fd, err))
		return false;
	if (!copy->compare_all)
		set_attributes(batch, source);
	return true;
}

static bool receive(void *context, const struct op *op, struct error *err)
{
	struct batch *batch = context;
	bool ok = true;

	if (op->kind == OP_BEGIN && op->index < batch->count) {
		batch->index = op->index;
		batch->copy = batch->owners[op->index];
		batch->position = batch->fetches[op->index].offset;
		return true;
	}
	if (batch->copy == NULL || op->kind == OP_BEGIN || op->kind == OP_COPY)
		return error_set(
			err, ERROR_FAILED, NULL, "the cluster sent a log that was not asked for");
	if (op->kind == OP_LITERAL)
		return compare_and_append(batch, op, err);

	const size_t next = batch->index + 1;
	if (op->kind == OP_FAIL)
		batch->copy->append->fault = op->fault;
	else if (next == batch->count || batch->owners[next] != batch->copy)
		ok = finish_copy(batch, &batch->fetches[batch->index], &op->stamp, err);
	fd_close(&batch->fd);
	batch->copy = NULL;
	return ok;
}

static void request_range(struct batch *batch, struct copy *copy, uint64_t offset, uint64_t length)
{
	batch->owners[batch->count] = copy;
	batch->fetches[batch->count++] = (struct tree_fetch){.path = copy->append->from,
		.size = copy->source_size,
		.offset = offset,
		.length = length};
}

static void request_copy(struct batch *batch, struct copy *copy)
{
	const bool sampled = !copy->compare_all && copy->size > 2 * SAMPLE_BYTES;
	const uint64_t start = sampled ? copy->size - SAMPLE_BYTES : 0;
	const uint64_t end = MAX_OF(copy->size + batch->first_bytes, copy->source_size);

	if (sampled)
		request_range(batch, copy, 0, SAMPLE_BYTES);
	request_range(batch, copy, start, end - start);
	batch->total += copy->source_size - MIN_OF(start, copy->source_size);
	copy->pending = false;
}

static bool fetch_pending(struct tree *tree, struct copy *copies, size_t count,
	const struct meter *meter, struct error *err)
{
	struct batch batch = {.owners = (struct copy **)xcalloc(2 * count, sizeof(struct copy *)),
		.fetches = xcalloc(2 * count, sizeof(struct tree_fetch)),
		.meter = meter,
		.first_bytes = MAX_OF(
			FIRST_BYTES_EACH, tree->makes_deltas ? FIRST_BYTES_IN_ALL / count : 0),
		.umask = umask(0077),
		.fd = -1};

	(void)umask(batch.umask);
	for (size_t i = 0; i < count; i++)
		if (copies[i].pending && !copies[i].differs)
			request_copy(&batch, &copies[i]);

	const bool ok = tree_produce(
		tree, batch.fetches, batch.count, &(struct tree_sink){receive, &batch}, err);
	fd_close(&batch.fd);
	free(batch.fetches);
	free((void *)batch.owners);
	return ok;
}

static bool has_hash(const struct copy *copy, struct hash hash)
{
	uint8_t block[BLOCK_BYTES];
	struct hasher *hasher = hasher_new();
	int fd = open(copy->append->to, O_RDONLY | O_CLOEXEC);
	ssize_t len = 0;

	for (uint64_t at = 0; (len = fd_read_at(fd, block, sizeof(block), at)) > 0;
		at += (uint64_t)len)
		hasher_add(hasher, block, (size_t)len);

	const bool same = hash_equal(hasher_result(hasher), hash);
	hasher_free(hasher);
	fd_close(&fd);
	return same;
}

/* Where a copy is to be compared in full, a hash saves sending its bytes. */
static bool compare_hashes(struct tree *tree, struct copy *copies, size_t count, struct error *err)
{
	struct tree_hash_requests requests = {0};

	for (struct copy *copy = copies; copy < copies + count; copy++) {
		copy->hashed = false;
		if (copy->pending && copy->compare_all && copy->size > 2 * SAMPLE_BYTES)
			*ARRAY_PUSH(&requests) =
				(struct tree_hash_request){.path = copy->append->from,
					.length = copy->size,
					.hash = &copy->source_hash,
					.hashed = &copy->hashed};
	}

	const bool ok = tree_hash_files(tree, &requests, err);
	for (struct copy *copy = copies; ok && copy < copies + count; copy++) {
		if (copy->hashed) {
			copy->verified = has_hash(copy, copy->source_hash);
			copy->differs = !copy->verified;
			copy->compare_all = false;
		}
	}
	free(requests.items);
	return ok;
}

/* NAME.1 is always the latest of the old copies, and none is ever dropped. */
static bool rotate(const char *path, struct error *err)
{
	struct stat st;
	size_t free_number = 1;
	char *to = xasprintf("%s.1", path);
	bool ok = true;

	while (lstat(to, &st) == 0) {
		free(to);
		to = xasprintf("%s.%zu", path, ++free_number);
	}
	for (size_t number = free_number; ok && number > 0; number--) {
		char *from = number > 1 ? xasprintf("%s.%zu", path, number - 1) : xstrdup(path);

		ok = rename(from, to) == 0 || fault_errno_error(err, "rename", from);
		free(to);
		to = from;
	}
	free(to);
	return ok;
}

static bool restart_copy(struct copy *copy, struct error *err)
{
	if (copy->append->keep) {
		log_note("/%s was rewritten after its job had ended; the copy here stays as it was",
			copy->append->from);
		*copy = (struct copy){.append = copy->append};
		return true;
	}
	if (!rotate(copy->append->to, err))
		return false;
	log_note("%s was rewritten on the cluster; the old text is in %s.1",
		path_name(copy->append->from), copy->append->to);
	*copy = (struct copy){.append = copy->append, .pending = true, .is_new = true};
	copy->append->changed = true;
	return true;
}

static bool stat_copy(
	struct copy *copy, struct log_append *append, bool can_hash, struct error *err)
{
	struct stat st;

	*copy = (struct copy){.append = append,
		.pending = true,
		.compare_all =
			append->check >= (can_hash ? LOG_APPEND_CHECK_HASH : LOG_APPEND_CHECK_ALL)};
	append->fault = FAULT_NONE;
	append->changed = false;
	copy->is_new = lstat(append->to, &st) != 0;
	if (copy->is_new)
		return errno == ENOENT || fault_errno_error(err, "read", append->to);
	copy->size = (uint64_t)st.st_size;
	copy->mtime = platform_mtime_ns(&st) / NS_PER_SECOND;
	return S_ISREG(st.st_mode) || fault_error(err, FAULT_NOT_FILE, "write", append->to);
}

bool log_append_run(struct tree *tree, struct log_append *appends, size_t count,
	const struct meter *meter, struct error *err)
{
	struct copy *copies = xcalloc(count, sizeof(*copies));
	bool ok = true, more = count > 0;

	for (size_t i = 0; ok && i < count; i++)
		ok = stat_copy(&copies[i], &appends[i], tree->hashes_in_place, err);
	for (int tries = 0; ok && more && tries < BATCHES_MAX; tries++) {
		ok = (!tree->hashes_in_place || compare_hashes(tree, copies, count, err)) &&
			fetch_pending(tree, copies, count, meter, err);
		more = false;
		for (size_t i = 0; ok && i < count; i++) {
			ok = !copies[i].differs || restart_copy(&copies[i], err);
			more = more || copies[i].pending;
		}
	}
	for (size_t i = 0; ok && i < count; i++)
		if (copies[i].pending)
			appends[i].fault = FAULT_UNSTABLE;
	free(copies);
	return ok;
}
