/*
 * Each fetch starts a little before the end of the copy: bytes that the copy has are compared, and
 * the rest are appended. So a copy is a true prefix at every instant, and needs no record to
 * resume.
 */
#include "ccsync/jobs/logs/append.h"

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

enum {
	SAMPLE_BYTES = 4096,
	/* Asked for before the sizes are known, and so before progress can be shown. */
	FIRST_BYTES_EACH = 256 * 1024,
	FIRST_BYTES_IN_ALL = 4 << 20,
	BLOCK_BYTES = 64 * 1024,
	ROUNDS_MAX = 6,
};

struct copy {
	struct mirror *mirror;
	uint64_t size, source_size; /* `source_size` is 0 until it has been seen */
	int64_t mtime;
	bool pending, is_new;
	bool whole;    /* compare all of it in this round */
	bool verified; /* all of it is known to match */
	bool differs;
};

struct round {
	struct copy **owners; /* of each fetch */
	struct fetch *fetches;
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
		*fd = open(copy->mirror->to, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	return *fd >= 0 || errno_error(err, "write", copy->mirror->to);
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

static bool take_bytes(struct round *round, const struct op *op, struct error *err)
{
	struct copy *copy = round->copy;
	const size_t old = (size_t)MIN_OF(op->length, copy->size - round->position);

	round->done += op->length;
	if (round->total > 0 && round->meter->update != NULL)
		(void)round->meter->update(round->meter->context, MIN_OF(round->done, round->total),
			round->total, copy->mirror->from);
	if (!open_copy(copy, &round->fd, err))
		return false;
	copy->differs = copy->differs || !has_bytes(round->fd, op->bytes, old, round->position);
	if (copy->differs)
		return true;
	if (!fd_write_at(round->fd, op->bytes + old, op->length - old, copy->size))
		return errno_error(err, "write", copy->mirror->to);
	round->position += op->length;
	copy->size += op->length - old;
	copy->mirror->changed |= op->length > old;
	return true;
}

/* The copy takes the file's time. It is private until the file's mode is known. */
static void stamp_copy(const struct round *round, const struct stamp *source)
{
	const struct timespec times[2] = {
		{0, UTIME_OMIT}, {(time_t)(source->mtime_ns / NS_PER_SECOND), 0}};

	if (round->copy->is_new)
		(void)fchmod(round->fd, (source->mode & 0066 & ~round->umask) | 0600);
	(void)futimens(round->fd, times);
}

static bool finish(struct round *round, const struct fetch *fetch, const struct stamp *source,
	struct error *err)
{
	struct copy *copy = round->copy;
	const bool touched = source->mtime_ns / NS_PER_SECOND != copy->mtime;
	/* A file that keeps growing is fetched up to the size at which it was first seen. */
	const bool first_look = copy->source_size == 0;

	copy->differs = copy->differs || round->position < copy->size;
	if (copy->differs)
		return true;
	copy->verified = copy->verified || fetch->offset == 0;
	/* A file that was written to and has not grown may have changed between the samples. */
	copy->whole = !copy->verified && touched && !copy->mirror->changed;
	copy->pending = copy->whole || (copy->size < source->size && first_look);
	copy->source_size = source->size;
	if (!open_copy(copy, &round->fd, err))
		return false;
	if (!copy->whole)
		stamp_copy(round, source);
	return true;
}

static bool receive(void *context, const struct op *op, struct error *err)
{
	struct round *round = context;
	bool ok = true;

	if (op->kind == OP_BEGIN && op->index < round->count) {
		round->index = op->index;
		round->copy = round->owners[op->index];
		round->position = round->fetches[op->index].offset;
		return true;
	}
	if (round->copy == NULL || op->kind == OP_BEGIN || op->kind == OP_COPY)
		return error_set(
			err, ERROR_FAILED, NULL, "the cluster sent a log that was not asked for");
	if (op->kind == OP_LITERAL)
		return take_bytes(round, op, err);

	const size_t next = round->index + 1;
	if (op->kind == OP_FAIL)
		round->copy->mirror->fault = op->fault;
	else if (next == round->count || round->owners[next] != round->copy)
		ok = finish(round, &round->fetches[round->index], &op->stamp, err);
	fd_close(&round->fd);
	round->copy = NULL;
	return ok;
}

static void ask(struct round *round, struct copy *copy, uint64_t offset, uint64_t length)
{
	round->owners[round->count] = copy;
	round->fetches[round->count++] = (struct fetch){.path = copy->mirror->from,
		.size = copy->source_size,
		.offset = offset,
		.length = length};
}

static void ask_for(struct round *round, struct copy *copy)
{
	const bool sampled = !copy->whole && copy->size > 2 * SAMPLE_BYTES;
	const uint64_t start = sampled ? copy->size - SAMPLE_BYTES : 0;
	const uint64_t end = MAX_OF(copy->size + round->first_bytes, copy->source_size);

	if (sampled)
		ask(round, copy, 0, SAMPLE_BYTES);
	ask(round, copy, start, end - start);
	round->total += copy->source_size - MIN_OF(start, copy->source_size);
	copy->pending = false;
}

static bool fetch_round(struct tree *tree, struct copy *copies, size_t count,
	const struct meter *meter, struct error *err)
{
	struct round round = {.owners = (struct copy **)xcalloc(2 * count, sizeof(struct copy *)),
		.fetches = xcalloc(2 * count, sizeof(struct fetch)),
		.meter = meter,
		.first_bytes =
			MAX_OF(FIRST_BYTES_EACH, tree->deltas ? FIRST_BYTES_IN_ALL / count : 0),
		.umask = umask(0077),
		.fd = -1};

	(void)umask(round.umask);
	for (size_t i = 0; i < count; i++)
		if (copies[i].pending && !copies[i].differs)
			ask_for(&round, &copies[i]);

	const bool ok = tree_produce(
		tree, round.fetches, round.count, &(struct sink){receive, &round}, err);
	fd_close(&round.fd);
	free(round.fetches);
	free((void *)round.owners);
	return ok;
}

static bool has_hash(const struct copy *copy, struct hash hash)
{
	uint8_t block[BLOCK_BYTES];
	struct hasher *hasher = hasher_new();
	int fd = open(copy->mirror->to, O_RDONLY | O_CLOEXEC);
	ssize_t len = 0;

	for (uint64_t at = 0; (len = fd_read_at(fd, block, sizeof(block), at)) > 0;
		at += (uint64_t)len)
		hasher_add(hasher, block, (size_t)len);

	const bool same = hash_equal(hasher_result(hasher), hash);
	hasher_free(hasher);
	fd_close(&fd);
	return same;
}

static bool needs_hash(const struct copy *copy)
{
	return copy->pending && copy->whole && copy->size > 2 * SAMPLE_BYTES;
}

/* Spares the link the bytes of the copies that are to be compared in full. */
static bool hash_round(struct tree *tree, struct copy *copies, size_t count, struct error *err)
{
	struct description *items = xcalloc(count, sizeof(*items));
	size_t asked = 0;

	for (size_t i = 0; i < count; i++)
		if (needs_hash(&copies[i]))
			items[asked++] = (struct description){
				.path = copies[i].mirror->from, .length = copies[i].size};

	const bool ok = tree_describe(tree, items, asked, err);
	for (size_t i = 0, at = 0; ok && i < count; i++) {
		if (!needs_hash(&copies[i]))
			continue;

		const struct description *item = &items[at++];
		if (item->fault == FAULT_NONE) {
			copies[i].verified = has_hash(&copies[i], item->hash);
			copies[i].differs = !copies[i].verified;
			copies[i].whole = false;
		}
	}
	free(items);
	return ok;
}

/* NAME.1 is always the latest of the old copies, and none is ever dropped. */
static bool set_aside(const char *path, struct error *err)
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

		ok = rename(from, to) == 0 || errno_error(err, "rename", from);
		free(to);
		to = from;
	}
	free(to);
	return ok;
}

static bool begin_again(struct copy *copy, struct error *err)
{
	if (!set_aside(copy->mirror->to, err))
		return false;
	log_note("%s was rewritten on the cluster; the old text is in %s.1",
		path_name(copy->mirror->from), copy->mirror->to);
	*copy = (struct copy){.mirror = copy->mirror, .pending = true, .is_new = true};
	copy->mirror->changed = true;
	return true;
}

static bool examine(struct copy *copy, struct mirror *mirror, bool deltas, struct error *err)
{
	struct stat st;

	*copy = (struct copy){.mirror = mirror,
		.pending = true,
		.whole = mirror->check >= (deltas ? MIRROR_HASH : MIRROR_ALL)};
	mirror->fault = FAULT_NONE;
	mirror->changed = false;
	copy->is_new = lstat(mirror->to, &st) != 0;
	if (copy->is_new)
		return errno == ENOENT || errno_error(err, "read", mirror->to);
	copy->size = (uint64_t)st.st_size;
	copy->mtime = platform_mtime_ns(&st) / NS_PER_SECOND;
	return S_ISREG(st.st_mode) || fault_error(err, FAULT_NOT_FILE, "write", mirror->to);
}

bool mirror_run(struct tree *tree, struct mirror *mirrors, size_t count, const struct meter *meter,
	struct error *err)
{
	struct copy *copies = xcalloc(count, sizeof(*copies));
	bool ok = true, more = count > 0;

	for (size_t i = 0; ok && i < count; i++)
		ok = examine(&copies[i], &mirrors[i], tree->deltas, err);
	for (int round = 0; ok && more && round < ROUNDS_MAX; round++) {
		ok = (!tree->deltas || hash_round(tree, copies, count, err)) &&
			fetch_round(tree, copies, count, meter, err);
		more = false;
		for (size_t i = 0; ok && i < count; i++) {
			ok = !copies[i].differs || begin_again(&copies[i], err);
			more = more || copies[i].pending;
		}
	}
	for (size_t i = 0; ok && i < count; i++)
		if (copies[i].pending)
			mirrors[i].fault = FAULT_UNSTABLE;
	free(copies);
	return ok;
}
