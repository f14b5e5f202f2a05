/* Applying changes kind by kind, each kind in parallel. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/tree/local/applier.h"

static mode_t process_umask;

static void learn_umask(void)
{
	process_umask = umask(077);
	(void)umask(process_umask);
}

enum fault applier_diagnose(const struct applier *applier, const char *path, enum fault fault)
{
	struct statvfs disk;
	struct spot spot;

	if (fault != FAULT_NO_SPACE)
		return fault;

	const bool reached = spot_open(applier->local, path, true, &spot) == FAULT_NONE;
	if (fstatvfs(reached ? spot.folder : applier->local->root, &disk) == 0 &&
		disk.f_files > 0 && disk.f_favail == 0)
		fault = FAULT_NO_INODES;
	spot_close(&spot);
	return fault;
}

void applier_conclude(struct applier *applier, struct change *change, enum fault fault)
{
	if (fault_is_full(fault))
		applier->stopped = applier->full = true;
	change->fault = applier_diagnose(applier, change->path, fault);
	lease_renew(applier);
}

static size_t depth_of(const char *path)
{
	size_t depth = path[0] != '\0';

	for (; (path = strchr(path, '/')) != NULL; path++)
		depth++;
	return depth;
}

/* Changes of one kind; of those, the ones at one depth if the kind needs that. */
struct step {
	struct applier *applier;
	struct change *changes;
	bool by_depth;
	size_t depth;
};

static void apply_one(void *context, size_t index)
{
	const struct step *step = context;
	struct change *change = &step->changes[index];

	if (!step->applier->stopped && (!step->by_depth || depth_of(change->path) == step->depth))
		applier_conclude(step->applier, change, edit_apply(step->applier, change));
}

static void apply_kind(struct applier *applier, struct change *changes, size_t count)
{
	const enum change_kind kind = changes[0].kind;
	const bool children_first =
		kind == CHANGE_CLEAR || kind == CHANGE_RMDIR || kind == CHANGE_ATTRS;
	struct step step = {applier, changes, children_first || kind == CHANGE_MKDIR};
	size_t deepest = 0;

	for (size_t i = 0; step.by_depth && i < count; i++)
		deepest = MAX_OF(deepest, depth_of(changes[i].path));
	for (size_t level = 0; level <= deepest; level++) {
		step.depth = children_first ? deepest - level : level;
		pool_for(applier->local->pool, count, apply_one, &step);
	}
}

static const struct change *root_change(const struct apply *apply)
{
	for (size_t i = 0; i < apply->count; i++)
		if (apply->changes[i].kind == CHANGE_MKDIR)
			return apply->changes[i].path[0] == '\0' ? &apply->changes[i] : NULL;
	return NULL;
}

static void make_root(struct local *local, const struct change *change)
{
	const char *root = local->tree.root;
	const mode_t mode = change != NULL ? (change->mode & 0777) | S_IRWXU : 0777;
	char *parent = path_parent(root);
	struct error why;
	struct stat st;

	if (!file_make_folders(parent, 0777, &why) || !file_make_folders(root, mode, &why))
		local->root_fault = why.fault;
	else
		local_open_root(local);
	if (change != NULL && change->mode_rule == MODE_EXACT && fstat(local->root, &st) == 0)
		(void)chmod(root, change->mode | S_IRWXU | (st.st_mode & S_ISGID));
	free(parent);
}

static void prepare_root(struct applier *applier)
{
	struct local *local = applier->local;
	const struct change *change = root_change(applier->apply);
	struct stat st;

	if (local->root_fault == FAULT_MISSING && (change != NULL || applier->apply->lease != NULL))
		make_root(local, change);
	if (local->root >= 0 && fstat(local->root, &st) == 0) {
		applier->setgid = (st.st_mode & S_ISGID) != 0;
		applier->group = st.st_gid;
	}
}

bool local_apply(struct local *local, const struct apply *apply, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct applier applier = {local, apply};
	bool ok = true;

	pthread_once(&once, learn_umask);
	applier.umask = process_umask;
	prepare_root(&applier);
	if (!lease_take(&applier, err))
		return false;
	for (size_t from = 0, to = 0; ok && !applier.stopped && from < apply->count; from = to) {
		const enum change_kind kind = apply->changes[from].kind;

		while (to < apply->count && apply->changes[to].kind == kind)
			to++;
		if (kind == CHANGE_FILE)
			ok = receive_files(&applier, err);
		else
			apply_kind(&applier, &apply->changes[from], to - from);
	}
	lease_release(&applier);
	return ok;
}
