/* Putting old versions into the trash. */
#include "tree/local/trash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/previous_version.h"
#include "tree/policy.h"

enum { COPY_STEP = 256 * 1024 };

static enum fault make_folder(const struct at_path_root *root, const char *path, mode_t mode)
{
	struct at_path at;
	enum fault fault = at_path_make(root, path, 0777, &at);

	if (fault == FAULT_NONE && mkdirat(at.folder, at.name, mode) != 0 && errno != EEXIST)
		fault = fault_from_errno(errno);
	at_path_close(&at);
	return fault;
}

/* Makes a private folder, and the shared one that holds it. */
static enum fault make_private_folder(const struct at_path_root *root, const char *path)
{
	char *shared = path_parent(path);
	const enum fault fault = make_folder(root, shared, POLICY_TRASH_MODE);

	free(shared);
	return fault != FAULT_NONE ? fault : make_folder(root, path, POLICY_TRASH_BATCH_MODE);
}

/* The root that holds a tree's trash, and a path as it is called there. */
struct trash_home {
	struct at_path_root root;
	char *path;
};

static struct trash_home trash_home_open(const struct at_path_root *root, const char *path)
{
	const struct tree *tree = root->tree;

	if (tree->trash_tree == NULL)
		return (struct trash_home){*root, xstrdup(path)};
	return (struct trash_home){
		at_path_open_root(tree->trash_tree), path_join(tree->trash_prefix, path)};
}

static void trash_home_close(struct trash_home *home, const struct at_path_root *root)
{
	if (home->root.tree != root->tree)
		fd_close(&home->root.fd);
	free(home->path);
}

/* The path's place in this run's batch: under its own name, or else with a number. */
static enum fault open_trash(
	const struct at_path_root *root, const char *batch, const char *path, struct at_path *at)
{
	struct stamp taken = {.type = STAMP_UNKNOWN};

	*at = (struct at_path){.folder = -1};
	if (batch == NULL)
		return FAULT_UNSUPPORTED;

	struct trash_home home = trash_home_open(root, path);
	enum fault fault = make_private_folder(&home.root, batch);
	for (unsigned n = 0; fault == FAULT_NONE && taken.type != STAMP_ABSENT; n++) {
		char *place = policy_trash_path(batch, home.path, n);

		at_path_close(at);
		fault = at_path_make(&home.root, place, POLICY_TRASH_BATCH_MODE, at);
		at->resolved = place;
		if (fault == FAULT_NONE)
			fault = n <= POLICY_TRASH_NUMBER_MAX ? at_path_stamp(at, &taken)
							     : FAULT_EXISTS;
	}
	trash_home_close(&home, root);
	return fault;
}

static enum fault copy_link(const struct at_path *from, const struct at_path *to)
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
	const struct at_path *from, const struct at_path *to, enum stamp_type type)
{
	struct stamp stamp;
	int in = -1;

	if (type != STAMP_FILE)
		return type == STAMP_LINK ? copy_link(from, to) : FAULT_OTHER_DISK;

	enum fault fault = at_path_read(from, &in, &stamp);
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

enum fault local_trash_move(const struct at_path_root *root, const char *batch, const char *path,
	const struct at_path *at, const struct stamp *stamp)
{
	struct at_path trash;
	enum fault fault = open_trash(root, batch, path, &trash);

	if (fault == FAULT_NONE &&
		!platform_rename_new(at->folder, at->name, trash.folder, trash.name))
		fault = fault_from_errno(errno);
	if (fault == FAULT_OTHER_DISK) {
		fault = copy_to_trash(at, &trash, stamp->type);
		if (fault == FAULT_NONE && unlinkat(at->folder, at->name, 0) != 0)
			fault = fault_from_errno(errno);
	}
	at_path_close(&trash);
	return fault;
}

enum fault local_trash_keep_previous(const struct at_path_root *root, const char *previous,
	const struct change *change, const struct at_path *at, struct at_path *copy)
{
	struct trash_home home = trash_home_open(root, change->path);
	char *place = previous_version_path(previous,
		&(struct change){.path = home.path, .size = change->size}, clock_wall_seconds());
	enum fault fault = at_path_open(&home.root, place, false, copy);

	if (fault == FAULT_MISSING) {
		char *folder = path_parent(previous);

		fault = make_private_folder(&home.root, folder);
		if (fault == FAULT_NONE)
			fault = at_path_make(&home.root, place, POLICY_TRASH_BATCH_MODE, copy);
		free(folder);
	}
	trash_home_close(&home, root);
	copy->resolved = place;
	if (fault == FAULT_NONE && linkat(at->folder, at->name, copy->folder, copy->name, 0) != 0) {
		fault = fault_from_errno(errno);
		if (!fault_is_full(fault) &&
			previous_version_is_worth_copying(change, change->expect.size))
			fault = copy_to_trash(at, copy, change->expect.type);
	}
	if (fault != FAULT_NONE)
		at_path_close(copy);
	return fault_is_full(fault) ? fault : FAULT_NONE;
}

enum fault local_trash_copy(const struct at_path_root *root, const char *batch, const char *path,
	const struct at_path *at, const struct stamp *stamp, struct at_path *copy)
{
	const enum fault fault = open_trash(root, batch, path, copy);

	if (fault != FAULT_NONE || linkat(at->folder, at->name, copy->folder, copy->name, 0) == 0)
		return fault;
	return copy_to_trash(at, copy, stamp->type);
}
