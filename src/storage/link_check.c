/* Notices the links that would lead a push to another disk than the one that was checked. */
#include "ccsync/storage/link_check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/storage/destination_cache.h"
#include "ccsync/storage/probe.h"
#include "ccsync/storage/write_check.h"

/* Adds the path and the folders above it, down to but without the first `known` bytes. */
static void add_with_parents(struct listing *folders, const char *path, size_t known)
{
	char *part = xstrdup(path);

	for (; strlen(part) > known; (void)path_to_parent(part))
		(void)listing_add_path(folders, part);
	free(part);
}

/* A link on the cluster is written through only where the project has a folder. */
static void add_named(struct link_check *check, const char *named)
{
	char *local = path_join(check->storage->project->root, named);
	char *there = path_join(check->resolved, named);
	struct stat st;

	if (lstat(local, &st) != 0 || !S_ISDIR(st.st_mode))
		(void)path_to_parent(there);
	if (path_is_safe(there))
		add_with_parents(&check->folders, there, strlen(check->resolved));
	free(there);
	free(local);
}

bool link_check_send(struct link_check *check, struct error *err)
{
	const struct storage_context *storage = check->storage;
	struct destination_cache cache = {0};

	destination_cache_load(&cache, storage->project->root, storage->destination);

	check->absolute = cache.resolved != NULL ? xstrdup(cache.resolved) : NULL;
	check->resolved = check->absolute != NULL ? probe_tree_path(check->absolute) : NULL;
	destination_cache_free(&cache);
	if (check->resolved == NULL)
		return true;
	add_with_parents(&check->folders, check->resolved, 0);
	for (size_t i = 0; check->named != NULL && i < check->named->count; i++)
		add_named(check, check->named->items[i]);
	listing_sort(&check->folders);
	if (remote_tree(storage->remote, "/", &check->tree, err) &&
		tree_stat_send(check->tree, &check->folders, err))
		return true;
	tree_free(check->tree);
	check->tree = NULL;
	return false;
}

static bool check_link(const struct link_check *check, const char *link, struct error *err)
{
	const struct storage_context *storage = check->storage;

	if (path_below(check->resolved, link) != NULL)
		return write_check_again(storage, check->brief, err);

	char *path = path_join(storage->destination->path, path_below(link, check->resolved));
	struct short_text brief;
	struct path_info info = {0};
	const bool ok = write_check_path(storage, path, true, &info, &brief, err);

	if (ok && brief.text[0] != '\0')
		*check->brief = brief;
	free(path);
	path_info_free(&info);
	return ok;
}

bool link_check_wait(struct link_check *check, struct error *err)
{
	bool ok = check->tree == NULL || tree_stat_wait(check->tree, &check->folders, err);

	for (size_t i = 0; ok && i < check->folders.count; i++)
		if (check->folders.items[i].stamp.type == STAMP_LINK)
			ok = check_link(check, check->folders.items[i].path, err);
	tree_free(check->tree);
	listing_free(&check->folders);
	free(check->absolute);
	check->absolute = NULL;
	check->tree = NULL;
	check->resolved = NULL;
	return ok;
}
