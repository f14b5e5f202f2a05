/* The local tree's entry points, and the calls that only look. */
#include "ccsync/tree/local.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/tree/local/local.h"
#include "ccsync/tree/walk.h"

/* The root is opened anew for each call, since it may have been made or replaced meanwhile. */
static struct local *enter(struct tree *tree)
{
	struct local *local = (struct local *)tree;

	local_open_root(local);
	return local;
}

static bool leave(struct local *local, bool ok)
{
	fd_close(&local->root);
	return ok;
}

struct stat_work {
	const struct local *local;
	struct listing *listing;
	pthread_mutex_t strings;
};

static void carry_hash(const struct local *local, const struct entry *before, struct entry *now)
{
	if (!before->hashed || before->stamp.type != ENTRY_FILE || now->stamp.type != ENTRY_FILE ||
		before->stamp.size != now->stamp.size)
		return;
	if (!before->stamp.racy && stamp_matches(&before->stamp, &now->stamp)) {
		now->hash = before->hash;
		now->hashed = true;
		now->stamp.racy = false;
		return;
	}

	struct description content = {.path = now->path, .length = WHOLE_FILE};
	local_describe_one(local, &content);
	now->hash = content.hash;
	now->hashed = content.fault == FAULT_NONE;
}

static void stat_one(void *context, size_t index)
{
	struct stat_work *work = context;
	const struct local *local = work->local;
	struct entry *entry = &work->listing->items[index];
	struct entry now = {.path = entry->path};
	char link[PATH_BYTES_MAX];

	if (local->root >= 0) {
		walk_examine(local->root, now.path[0] != '\0' ? now.path : ".",
			tree_follows(&local->tree, now.path), &now, link);
	} else if (local->root_fault != FAULT_MISSING) {
		now.stamp.type = ENTRY_UNKNOWN;
		now.fault = local->root_fault;
	}
	carry_hash(local, entry, &now);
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
	struct local *local = enter(tree);
	struct stat_work work = {local, listing, PTHREAD_MUTEX_INITIALIZER};

	(void)err;
	pool_for(local->pool, listing->count, stat_one, &work);
	return leave(local, true);
}

static bool do_scan(struct tree *tree, const struct scan *scan, scan_visitor *visit, void *context,
	struct error *err)
{
	struct local *local = enter(tree);

	if (local->root < 0)
		return local->root_fault == FAULT_MISSING ||
			tree_error(tree, local->root_fault, "open", "", err);
	walk_scan(tree, local->root, local->pool, scan, visit, context);
	return leave(local, true);
}

struct describe_work {
	const struct local *local;
	struct description *items;
};

static void describe_one(void *context, size_t index)
{
	const struct describe_work *work = context;

	local_describe_one(work->local, &work->items[index]);
}

static bool do_describe(
	struct tree *tree, struct description *items, size_t count, struct error *err)
{
	struct local *local = enter(tree);

	(void)err;
	pool_for(local->pool, count, describe_one, &(struct describe_work){local, items});
	return leave(local, true);
}

static bool do_produce(struct tree *tree, const struct fetch *fetches, size_t count,
	const struct sink *sink, struct error *err)
{
	struct local *local = enter(tree);

	return leave(local, local_produce(local, fetches, count, sink, err));
}

static bool do_apply(struct tree *tree, const struct apply *apply, struct error *err)
{
	struct local *local = enter(tree);

	return leave(local, local_apply(local, apply, err));
}

static void locate_one(const struct tree *tree, struct place *place)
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

static bool do_locate(struct tree *tree, struct place *places, size_t count, struct error *err)
{
	(void)err;
	for (size_t i = 0; i < count; i++)
		locate_one(tree, &places[i]);
	return true;
}

static void do_free(struct tree *tree)
{
	pool_free(((struct local *)tree)->pool);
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
	struct local *local = xcalloc(1, sizeof(*local));

	tree_init(&local->tree, &ops, NULL, root);
	tree_set_in_place(&local->tree);
	local->pool = pool_new();
	local->root = -1;
	return &local->tree;
}
