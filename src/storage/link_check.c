/* Notices the links that would lead a push to another disk than the one that was judged. */
#include "ccsync/storage/link_check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/storage/destination_cache.h"

/* Adds the path and the folders above it, down to but without the first `known` bytes. */
static void add_ancestry(struct listing *folders, const char *path, size_t known)
{
	char *part = xstrdup(path);

	for (; strlen(part) > known; part[path_parent_len(part)] = '\0')
		(void)listing_add_path(folders, part);
	free(part);
}

/* A link on the cluster is written through only where the project has a folder. */
static void add_named(struct link_check *link_check, const char *named)
{
	char *local = path_join(link_check->storage->project->root, named);
	char *there = path_join(link_check->resolved, named);
	struct stat st;

	if (lstat(local, &st) != 0 || !S_ISDIR(st.st_mode))
		there[path_parent_len(there)] = '\0';
	if (path_is_safe(there))
		add_ancestry(&link_check->folders, there, strlen(link_check->resolved));
	free(there);
	free(local);
}

bool link_check_ask(struct link_check *link_check, struct error *err)
{
	const struct storage *storage = link_check->storage;
	struct destination_cache verdict = {0};

	destination_cache_load(&verdict, storage->project->root, storage->destination);

	const char *resolved = verdict.resolved != NULL ? probe_tree_path(verdict.resolved) : NULL;
	link_check->resolved = resolved != NULL ? xstrdup(resolved) : NULL;
	destination_cache_free(&verdict);
	if (link_check->resolved == NULL)
		return true;
	add_ancestry(&link_check->folders, link_check->resolved, 0);
	for (size_t i = 0; link_check->named != NULL && i < link_check->named->count; i++)
		add_named(link_check, link_check->named->items[i]);
	listing_sort(&link_check->folders);
	if (remote_tree(storage->remote, "/", &link_check->tree, err) &&
		tree_stat_send(link_check->tree, &link_check->folders, err))
		return true;
	tree_free(link_check->tree);
	link_check->tree = NULL;
	return false;
}

static bool judge_link(const struct link_check *link_check, const char *link, struct error *err)
{
	const struct storage *storage = link_check->storage;

	if (path_below(link_check->resolved, link) != NULL)
		return storage_judge_again(storage, link_check->brief, err);

	char *path = path_join(storage->destination->path, path_below(link, link_check->resolved));
	struct short_text brief;
	const bool ok = storage_check_write(storage, path, true, &brief, err);

	if (ok && brief.text[0] != '\0')
		*link_check->brief = brief;
	free(path);
	return ok;
}

bool link_check_hear(struct link_check *link_check, struct error *err)
{
	bool ok = link_check->tree == NULL ||
		tree_stat_wait(link_check->tree, &link_check->folders, err);

	for (size_t i = 0; ok && i < link_check->folders.count; i++)
		if (link_check->folders.items[i].stamp.type == ENTRY_LINK)
			ok = judge_link(link_check, link_check->folders.items[i].path, err);
	tree_free(link_check->tree);
	listing_free(&link_check->folders);
	free(link_check->resolved);
	link_check->tree = NULL;
	link_check->resolved = NULL;
	return ok;
}

bool link_check_admit(void *link_check, uint64_t bytes, uint64_t files, struct error *err)
{
	struct link_check *self = link_check;

	return link_check_hear(self, err) &&
		storage_admit(self->storage, self->storage->destination->path, bytes, files, err);
}
