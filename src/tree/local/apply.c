/* Applying changes kind by kind, each kind in parallel. */
#include "tree/local/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "tree/local/edit.h"
#include "tree/local/incoming.h"
#include "tree/local/lease.h"
#include "tree/policy.h"

struct applier {
	struct local_install_context context;
	struct pool *pool;
	struct local_lease lease;
	atomic_bool stopped; /* the disk is full, or the feed broke */
	atomic_bool full;
};

static mode_t process_umask;

static void learn_umask(void)
{
	process_umask = umask(077);
	(void)umask(process_umask);
}

/* Tells a disk without inodes from one without space. */
static enum fault diagnose(const struct at_path_root *root, const char *path, enum fault fault)
{
	struct statvfs disk;
	struct at_path at;

	if (fault != FAULT_NO_SPACE)
		return fault;

	const bool reached = at_path_open(root, path, true, &at) == FAULT_NONE;
	if (fstatvfs(reached ? at.folder : root->fd, &disk) == 0 && disk.f_files > 0 &&
		disk.f_favail == 0)
		fault = FAULT_NO_INODES;
	at_path_close(&at);
	return fault;
}

/* Also stops the work if the disk is full. Thread-safe. */
static void record_outcome(struct applier *applier, struct change *change, enum fault fault)
{
	if (fault_is_full(fault))
		applier->stopped = applier->full = true;
	change->fault = diagnose(applier->context.root, change->path, fault);
}

/* Also keeps the lease. Thread-safe. */
static bool may_go_on(struct applier *applier)
{
	return !applier->stopped && local_lease_keep(&applier->lease);
}

/* ---- Changes without content ---- */

static size_t depth_of(const char *path)
{
	size_t depth = path[0] != '\0';

	for (; (path = strchr(path, '/')) != NULL; path++)
		depth++;
	return depth;
}

/* Changes that do not depend on each other. */
struct step {
	struct applier *applier;
	struct change **changes;
};

static void apply_one(void *context, size_t index)
{
	const struct step *step = context;
	struct change *change = step->changes[index];

	if (may_go_on(step->applier))
		record_outcome(
			step->applier, change, local_edit_apply(&step->applier->context, change));
}

/* The pool gets only the changes of one depth, since idle tasks would hide a slow disk from it. */
static void apply_kind(struct applier *applier, struct change *changes, size_t count)
{
	const enum change_kind kind = changes[0].kind;
	const bool children_first = change_is_children_first(kind);
	const bool by_depth = children_first || kind == CHANGE_MKDIR;
	struct step step = {applier, (struct change **)xcalloc(count, sizeof(struct change *))};
	size_t deepest = 0;

	for (size_t i = 0; by_depth && i < count; i++)
		deepest = MAX_OF(deepest, depth_of(changes[i].path));
	for (size_t level = 0; level <= deepest; level++) {
		const size_t depth = children_first ? deepest - level : level;
		size_t chosen = 0;

		for (size_t i = 0; i < count; i++)
			if (!by_depth || depth_of(changes[i].path) == depth)
				step.changes[chosen++] = &changes[i];
		pool_for(applier->pool, chosen, apply_one, &step);
	}
	free((void *)step.changes);
}

/*
 * ---- Files from the feed ----
 * A small file is gathered whole and handed to a worker. A large one is written as it comes, and
 * only its last step goes to a worker.
 */

/* What a waiting file is taken to cost, so that the queue bounds their number as well. */
enum { SMALL_FILE_BYTES = 1 << 20, SMALL_FILE_COST = 1024, OPEN_FILE_COST = 1 << 20 };

struct queued_file {
	struct applier *applier;
	struct change *change;
	struct local_incoming *file; /* NULL until some of it is written */
	struct buf ops;              /* those not yet written */
};

struct receiver {
	struct applier *applier;
	struct op_order order;
	struct queued_file *current;
	bool refused; /* it stopped the feed because the disk is full, or the lease is lost */
};

/* Writes the gathered content, and returns the operation that ends it, if that has come. */
static struct op write_gathered(struct queued_file *d)
{
	struct reader ops = reader_of(&d->ops);
	struct op op = {0};

	if (d->file == NULL)
		d->file = local_incoming_open(&d->applier->context, d->change);
	while (op_read(&ops, &op) && (op.kind == OP_LITERAL || op.kind == OP_COPY))
		(void)local_incoming_write(d->file, &op);
	d->ops.len = 0;
	return op;
}

static void queued_file_free(struct queued_file *d)
{
	if (d == NULL)
		return;
	if (d->file != NULL)
		local_incoming_abandon(d->file, d->applier->full);
	buf_free(&d->ops);
	free(d);
}

static void finish_file(void *argument)
{
	struct queued_file *d = argument;

	if (may_go_on(d->applier) || d->file != NULL) {
		const struct op end = write_gathered(d);

		record_outcome(d->applier, d->change, local_incoming_finish(d->file, &end));
		d->file = NULL;
	}
	queued_file_free(d);
}

static void queue_for_worker(struct receiver *r, const struct op *end)
{
	struct queued_file *d = r->current;
	const char *path = d->change->path;
	struct op bare = *end;

	bare.chunks = (struct reader){0};
	op_write(&d->ops, &bare);
	r->current = NULL;
	pool_submit(r->applier->pool, finish_file, d,
		(size_t)hash_of(path, path_parent_len(path)).low,
		d->ops.capacity + (d->file != NULL ? OPEN_FILE_COST : SMALL_FILE_COST));
}

static void take_content(struct receiver *r, const struct op *op)
{
	struct queued_file *d = r->current;

	if (d->file == NULL && d->change->resume == 0 && d->change->size <= SMALL_FILE_BYTES &&
		d->ops.len + op->length <= SMALL_FILE_BYTES) {
		/* With room for the last operation, so that the buffer does not double for it. */
		(void)buf_reserve(&d->ops, (op->kind == OP_LITERAL ? (size_t)op->length : 0) + 128);
		op_write(&d->ops, op);
		return;
	}
	if (d->file == NULL)
		(void)write_gathered(d);

	const enum fault fault = local_incoming_write(d->file, op);
	if (fault_is_full(fault))
		record_outcome(r->applier, d->change, fault);
}

static bool put(void *context, const struct op *op, struct error *err)
{
	struct receiver *r = context;
	const struct tree_apply *apply = r->applier->context.apply;

	if (!tree_accept_op(apply, &r->order, op, err))
		return false;
	if (!may_go_on(r->applier)) {
		r->refused = true;
		return error_set(err, ERROR_FAILED, NULL, "the work was stopped");
	}
	if (op->kind == OP_BEGIN) {
		r->current = xcalloc(1, sizeof(*r->current));
		*r->current = (struct queued_file){
			.applier = r->applier, .change = &apply->changes[op->index]};
	} else if (op->kind == OP_END || op->kind == OP_FAIL) {
		queue_for_worker(r, op);
	} else {
		take_content(r, op);
	}
	return true;
}

static bool receive_files(struct applier *applier, struct error *err)
{
	const struct tree_apply *apply = applier->context.apply;
	struct receiver receiver = {.applier = applier};
	const bool ok = apply->feed == NULL ||
		apply->feed(apply->context, &(struct tree_sink){put, &receiver}, err) ||
		receiver.refused;

	if (!ok)
		applier->stopped = true;
	queued_file_free(receiver.current);
	pool_wait(applier->pool);
	return ok;
}

/* ---- The whole call ---- */

static void make_root(struct at_path_root *root, const struct change *change)
{
	const char *path = root->tree->root;
	struct error why;
	struct stat st;

	if (file_make_parents(path, 0777, &why) &&
		file_make_folders(path, policy_mkdir_mode(change), &why))
		*root = at_path_open_root(root->tree);
	else
		root->fault = why.fault;
	if (change != NULL && change->mode_rule == CHANGE_MODE_EXACT && fstat(root->fd, &st) == 0)
		(void)chmod(path, policy_new_folder_mode(change, st.st_mode, false));
}

static struct local_install_context prepare(
	struct at_path_root *root, const struct tree_apply *apply)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct change *change = policy_root_change(apply);
	struct local_install_context context = {.root = root, .apply = apply};
	struct stat st;

	pthread_once(&once, learn_umask);
	context.umask = process_umask;
	if (root->fault == FAULT_MISSING && (change != NULL || apply->lease != NULL))
		make_root(root, change);
	if (root->fd >= 0 && fstat(root->fd, &st) == 0) {
		context.setgid = (st.st_mode & S_ISGID) != 0;
		context.group = st.st_gid;
	}
	return context;
}

/* A folder that may not be read cannot be synced, and some disks sync none. */
static enum fault sync_parent(const struct at_path_root *root, const char *path)
{
	struct at_path at;
	enum fault fault = at_path_open(root, path, false, &at);
	int fd = fault == FAULT_NONE ? openat(at.folder, ".", O_RDONLY | O_CLOEXEC) : -1;

	if (fault == FAULT_NONE && (fd < 0 || !platform_sync(fd)) && errno != EACCES &&
		errno != EINVAL)
		fault = fault_from_errno(errno);
	fd_close(&fd);
	at_path_close(&at);
	return fault;
}

/* A new name reaches the disk with the folder that holds it. */
static void sync_names(const struct at_path_root *root, const struct tree_apply *apply)
{
	struct map synced = {0};

	for (size_t i = 0; i < apply->count; i++) {
		struct change *change = &apply->changes[i];
		const size_t len = path_parent_len(change->path);

		if (change->fault == FAULT_NONE && !map_get(&synced, change->path, len, NULL)) {
			map_put(&synced, change->path, len, i);
			change->fault = sync_parent(root, change->path);
		}
	}
	map_free(&synced);
}

bool local_apply(struct at_path_root *root, struct pool *pool, const struct tree_apply *apply,
	struct error *err)
{
	struct applier applier = {.context = prepare(root, apply),
		.pool = pool,
		.lease = {.root = root, .apply = apply, .lock = PTHREAD_MUTEX_INITIALIZER}};
	const enum fault fault = local_lease_take(&applier.lease);
	bool ok = true;

	applier.context.lease = &applier.lease;
	if (fault == FAULT_EXISTS)
		return tree_lease_error(root->tree, err);
	if (fault != FAULT_NONE)
		return tree_error(
			root->tree, diagnose(root, TREE_LEASE, fault), "write to", "", err);
	for (size_t i = 0, count = 0; ok && may_go_on(&applier) && i < apply->count; i += count) {
		count = changes_count_same_kind(&apply->changes[i], apply->count - i);
		if (apply->changes[i].kind == CHANGE_FILE)
			ok = receive_files(&applier, err);
		else
			apply_kind(&applier, &apply->changes[i], count);
	}
	if (apply->durable == TREE_DURABLE_ALL)
		sync_names(root, apply);
	return local_lease_release(&applier.lease) ? ok : tree_lease_error(root->tree, err);
}
