/* A file is judged under its new name, so that nothing can replace it in between. */
#include "tree/local/hard_link.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "ccsync/os/fd.h"

/* Where a job has written more files than this, naming the wanted ones costs less than looking. */
enum { OTHER_NAMES_MAX = 64 };

static enum fault link_and_stamp(
	const struct at_path *from, const struct at_path *to, struct stamp *stamp)
{
	struct stat st;

	if (linkat(from->folder, from->name, to->folder, to->name, 0) != 0)
		return errno == EEXIST ? FAULT_STALE : fault_from_errno(errno);
	*stamp = fstatat(to->folder, to->name, &st, AT_SYMLINK_NOFOLLOW) == 0
		? stamp_from_stat(&st, 0)
		: (struct stamp){0};
	return FAULT_NONE;
}

enum fault local_hard_link_file(const struct at_path_root *root, const struct change *change)
{
	struct at_path from, to = {.folder = -1};
	struct stamp found = {0};
	enum fault fault = at_path_open(root, change->from, false, &from);

	if (fault == FAULT_NONE)
		fault = at_path_open(root, change->path, false, &to);
	if (fault == FAULT_NONE)
		fault = link_and_stamp(&from, &to, &found);
	if (fault == FAULT_NONE && !change_may_link(change, &found)) {
		(void)unlinkat(to.folder, to.name, 0);
		fault = FAULT_MISMATCH;
	}
	at_path_close(&from);
	at_path_close(&to);
	return fault;
}

static enum fault open_folder(const struct at_path_root *root, const char *path, int *fd)
{
	struct at_path at;
	enum fault fault = at_path_open(root, path, false, &at);

	if (fault == FAULT_NONE &&
		(*fd = openat(
			 at.folder, at.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
		fault = fault_from_errno(errno);
	at_path_close(&at);
	return fault;
}

/* The names that may be files. False if there are too many. */
static bool read_names(DIR *folder, uint64_t wanted, struct strlist *names)
{
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
		if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN)
			strlist_add(names, entry->d_name);
		if (names->count > OTHER_NAMES_MAX && (names->count - OTHER_NAMES_MAX) / 2 > wanted)
			return false;
	}
	return true;
}

static bool is_read_only_file(const struct at_path *at)
{
	struct stat st;

	return fstatat(at->folder, at->name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
		S_ISREG(st.st_mode) && (st.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0;
}

static enum fault link_all(DIR *source, int target, const struct change *change)
{
	struct strlist names = {0}, made = {0};
	struct change linked = {0};
	enum fault fault = read_names(source, change->size, &names) ? FAULT_NONE : FAULT_MISMATCH;

	for (size_t i = 0; fault == FAULT_NONE && i < names.count; i++) {
		const struct at_path from = {.folder = dirfd(source), .name = names.items[i]};
		const struct at_path to = {.folder = target, .name = names.items[i]};
		struct stamp found = {0};

		if (is_read_only_file(&from) &&
			(fault = link_and_stamp(&from, &to, &found)) == FAULT_NONE) {
			strlist_add(&made, to.name);
			change_add_linked(&linked, to.name, &found);
		}
	}
	if (fault == FAULT_NONE &&
		(linked.size != change->size || !hash_equal(linked.hash, change->hash)))
		fault = FAULT_MISMATCH;
	for (size_t i = 0; fault != FAULT_NONE && i < made.count; i++)
		(void)unlinkat(target, made.items[i], 0);
	strlist_free(&names);
	strlist_free(&made);
	return fault;
}

enum fault local_hard_link_files(const struct at_path_root *root, const struct change *change)
{
	int from = -1, to = -1;
	enum fault fault = open_folder(root, change->from, &from);

	if (fault == FAULT_NONE)
		fault = open_folder(root, change->path, &to);

	DIR *source = fault == FAULT_NONE ? fdopendir(from) : NULL;
	if (source != NULL) {
		fault = link_all(source, to, change);
		(void)closedir(source);
	} else {
		fault = fault != FAULT_NONE ? fault : fault_from_errno(errno);
		fd_close(&from);
	}
	fd_close(&to);
	return fault;
}
