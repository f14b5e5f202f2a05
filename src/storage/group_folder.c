/* Listing the groups' folders, and making the user's own folder in one. */
#include "ccsync/storage/group_folder.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/storage/probe.h"
#include "ccsync/tree/query.h"

enum { USER_FOLDER_MODE = 02700 };

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

const struct layout_root *group_folder_find(const struct layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->roots.count; i++) {
		const struct layout_root *root = &layout->roots.items[i];

		if (root->area == LAYOUT_GROUP && strcmp(path_name(root->path), name) == 0)
			return root;
	}
	return NULL;
}

void group_folder_names(const struct layout *layout, struct strlist *names)
{
	for (size_t i = 0; i < layout->roots.count; i++) {
		const struct layout_root *root = &layout->roots.items[i];

		if (root->area == LAYOUT_GROUP && !strlist_has(names, path_name(root->path)))
			strlist_add(names, path_name(root->path));
	}
	array_sort((void *)names->items, names->count, sizeof(*names->items), compare_names);
}

static bool create_user_folder(struct remote *remote, const struct layout_root *group,
	const char *user, const struct listing_entry *parent, struct error *err)
{
	struct change steps[] = {{.kind = CHANGE_MKDIR}, {.kind = CHANGE_ATTRS}};
	/* Without setgid above it, the folder starts in the user's personal group. */
	struct changes changes = {
		.items = steps, .count = (parent->stamp.mode & S_ISGID) != 0 ? 1 : 2};
	struct tree *tree = NULL;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		steps[i].path = user;
		steps[i].expect.type = STAMP_UNKNOWN;
		steps[i].mode_rule = CHANGE_MODE_EXACT;
		steps[i].mode = USER_FOLDER_MODE;
	}
	steps[1].set_group = true;
	steps[1].gid = parent->gid;

	const bool ok =
		remote_tree(remote, group->path, &tree, err) && tree_change(tree, &changes, err);
	tree_free(tree);
	return ok;
}

bool group_folder_add_user(const struct layout *layout, struct remote *remote,
	const struct layout_root *group, struct error *err)
{
	enum { GROUP, USER };
	char *folder = path_join(group->path, layout->user), *shown = layout_show(layout, folder);
	const char *const paths[] = {[GROUP] = group->path, [USER] = folder};
	struct listing_entry found[COUNT_OF(paths)];
	bool ok = probe_stat(remote, paths, COUNT_OF(paths), found, err);

	if (ok && found[USER].stamp.type != STAMP_FOLDER) {
		ok = create_user_folder(remote, group, layout->user, &found[GROUP], err);
		if (ok)
			log_note("made your folder in the group, %s", shown);
	}
	free(shown);
	free(folder);
	return ok;
}
