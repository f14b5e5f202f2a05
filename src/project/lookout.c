/* Notices the links that would lead a push to another disk than the one that was judged. */
#include "ccsync/project/lookout.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/project/verdict.h"

/* Adds the path and the folders above it, down to but without the first `known` bytes. */
static void add_ancestry(struct listing *folders, const char *path, size_t known)
{
	char *part = xstrdup(path);

	for (; strlen(part) > known; part[path_parent_len(part)] = '\0')
		(void)listing_add_path(folders, part);
	free(part);
}

/* A link on the cluster is written through only where the project has a folder. */
static void add_named(struct lookout *lookout, const char *named)
{
	char *local = path_join(lookout->storage->project->root, named);
	char *there = path_join(lookout->resolved, named);
	struct stat st;

	if (lstat(local, &st) != 0 || !S_ISDIR(st.st_mode))
		there[path_parent_len(there)] = '\0';
	if (path_is_safe(there))
		add_ancestry(&lookout->folders, there, strlen(lookout->resolved));
	free(there);
	free(local);
}

bool lookout_ask(struct lookout *lookout, struct error *err)
{
	const struct storage *storage = lookout->storage;
	struct verdict verdict = {0};

	verdict_load(&verdict, storage->project->root, storage->destination);

	const char *resolved = verdict.resolved != NULL ? probe_tree_path(verdict.resolved) : NULL;
	lookout->resolved = resolved != NULL ? xstrdup(resolved) : NULL;
	verdict_free(&verdict);
	if (lookout->resolved == NULL)
		return true;
	add_ancestry(&lookout->folders, lookout->resolved, 0);
	for (size_t i = 0; lookout->named != NULL && i < lookout->named->count; i++)
		add_named(lookout, lookout->named->items[i]);
	listing_sort(&lookout->folders);
	if (remote_tree(storage->remote, "/", &lookout->tree, err) &&
		tree_stat_send(lookout->tree, &lookout->folders, err))
		return true;
	tree_free(lookout->tree);
	lookout->tree = NULL;
	return false;
}

static bool judge_link(const struct lookout *lookout, const char *link, struct error *err)
{
	const struct storage *storage = lookout->storage;

	if (path_below(lookout->resolved, link) != NULL)
		return storage_judge_again(storage, lookout->brief, err);

	char *path = path_join(storage->destination->path, path_below(link, lookout->resolved));
	struct short_text brief;
	const bool ok = storage_check_write(storage, path, true, &brief, err);

	if (ok && brief.text[0] != '\0')
		*lookout->brief = brief;
	free(path);
	return ok;
}

bool lookout_hear(struct lookout *lookout, struct error *err)
{
	bool ok = lookout->tree == NULL || tree_stat_wait(lookout->tree, &lookout->folders, err);

	for (size_t i = 0; ok && i < lookout->folders.count; i++)
		if (lookout->folders.items[i].stamp.type == ENTRY_LINK)
			ok = judge_link(lookout, lookout->folders.items[i].path, err);
	tree_free(lookout->tree);
	listing_free(&lookout->folders);
	free(lookout->resolved);
	lookout->tree = NULL;
	lookout->resolved = NULL;
	return ok;
}

bool lookout_admit(void *lookout, uint64_t bytes, uint64_t files, struct error *err)
{
	struct lookout *self = lookout;

	return lookout_hear(self, err) &&
		storage_admit(self->storage, self->storage->destination->path, bytes, files, err);
}
