/* The local tree's table of operations, and those that only examine paths. */
#include "ccsync/tree/local.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/tree/walk.h"
#include "tree/local/apply.h"
#include "tree/local/read.h"

/* Each call opens the root anew, since it may have been made or replaced meanwhile. */
struct local_tree {
	struct tree tree;
	struct pool *pool;
};

static struct pool *pool_of(const struct tree *tree)
{
	return ((const struct local_tree *)tree)->pool;
}

static bool close_root(struct at_path_root *root, bool ok)
{
	fd_close(&root->fd);
	return ok;
}

struct stat_work {
	const struct at_path_root *root;
	struct listing *listing;
	pthread_mutex_t strings;
};

static void keep_or_renew_hash(const struct at_path_root *root, const struct listing_entry *before,
	struct listing_entry *now)
{
	if (!before->hashed || before->stamp.type != STAMP_FILE || now->stamp.type != STAMP_FILE ||
		before->stamp.size != now->stamp.size)
		return;
	if (listing_hash_is_current(before, &now->stamp)) {
		now->hash = before->hash;
		now->hashed = true;
		now->stamp.racy = false;
		return;
	}

	struct tree_description content = {.path = now->path, .length = TREE_WHOLE_FILE};
	local_read_describe(root, &content);
	now->hash = content.hash;
	now->hashed = content.fault == FAULT_NONE;
}

static void stat_one(void *context, size_t index)
{
	struct stat_work *work = context;
	const struct at_path_root *root = work->root;
	struct listing_entry *entry = &work->listing->items[index];
	struct listing_entry now = {.path = entry->path};
	char link[PATH_BYTES_MAX];

	if (root->fd >= 0) {
		walk_examine(root->fd, now.path[0] != '\0' ? now.path : ".",
			tree_follows(root->tree, now.path), &now, link);
	} else if (root->fault != FAULT_MISSING) {
		now.stamp.type = STAMP_UNKNOWN;
		now.fault = root->fault;
	}
	keep_or_renew_hash(root, entry, &now);
	if (now.link == NULL) {
		*entry = now;
		return;
	}
	pthread_mutex_lock(&work->strings);
	listing_set(work->listing, entry, &now);
	pthread_mutex_unlock(&work->strings);
}

static bool do_stat(struct tree *tree, struct listing *listing, struct error *err)
{
	struct at_path_root root = at_path_open_root(tree);
	struct stat_work work = {
		.root = &root, .listing = listing, .strings = PTHREAD_MUTEX_INITIALIZER};

	(void)err;
	pool_for(pool_of(tree), listing->count, stat_one, &work);
	return close_root(&root, true);
}

static bool do_scan(struct tree *tree, const struct tree_scan *scan, tree_scan_visitor *visit,
	void *context, struct error *err)
{
	struct at_path_root root = at_path_open_root(tree);

	if (root.fd < 0)
		return root.fault == FAULT_MISSING || tree_error(tree, root.fault, "open", "", err);
	walk_scan(tree, root.fd, pool_of(tree), scan, visit, context);
	return close_root(&root, true);
}

struct describe_work {
	const struct at_path_root *root;
	struct tree_description *items;
};

static void describe_one(void *context, size_t index)
{
	const struct describe_work *work = context;

	local_read_describe(work->root, &work->items[index]);
}

static bool do_describe(
	struct tree *tree, struct tree_description *items, size_t count, struct error *err)
{
	struct at_path_root root = at_path_open_root(tree);

	(void)err;
	pool_for(pool_of(tree), count, describe_one, &(struct describe_work){&root, items});
	return close_root(&root, true);
}

static bool do_produce(struct tree *tree, const struct tree_fetch *fetches, size_t count,
	const struct tree_sink *sink, struct error *err)
{
	struct at_path_root root = at_path_open_root(tree);

	return close_root(
		&root, local_read_produce(&root, pool_of(tree), fetches, count, sink, err));
}

static bool do_apply(struct tree *tree, const struct tree_apply *apply, struct error *err)
{
	struct at_path_root root = at_path_open_root(tree);

	return close_root(&root, local_apply(&root, pool_of(tree), apply, err));
}

static void locate_one(const struct tree *tree, struct tree_place *place)
{
	char *path = path_from(tree->root, place->path);
	struct statvfs disk;

	place->resolved = realpath(path[0] != '\0' ? path : ".", NULL);
	place->fault = place->resolved != NULL ? FAULT_NONE : fault_from_errno(errno);
	place->has_space = place->resolved != NULL && statvfs(place->resolved, &disk) == 0;
	if (place->has_space) {
		place->bytes_free = (uint64_t)disk.f_bavail * disk.f_frsize;
		place->bytes_total = (uint64_t)disk.f_blocks * disk.f_frsize;
		place->files_free = disk.f_favail;
		place->files_total = disk.f_files;
	}
	free(path);
}

static bool do_locate(struct tree *tree, struct tree_place *places, size_t count, struct error *err)
{
	(void)err;
	for (size_t i = 0; i < count; i++)
		locate_one(tree, &places[i]);
	return true;
}

static void do_free(struct tree *tree)
{
	pool_free(pool_of(tree));
	free(tree);
}

struct tree *local_tree_new(const char *root)
{
	static const struct tree_ops ops = {
		.stat_wait = do_stat,
		.scan = do_scan,
		.describe = do_describe,
		.produce = do_produce,
		.apply = do_apply,
		.locate = do_locate,
		.free = do_free,
	};
	struct local_tree *local = xcalloc(1, sizeof(*local));

	tree_init(&local->tree, &ops, NULL, root);
	tree_set_in_place(&local->tree);
	local->pool = pool_new();
	return &local->tree;
}
