/* mkdir. */
#include "ccsync/files/mkdir.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/query.h"
#include "files/async_stat.h"

static bool make(struct tree *tree, const char *path, struct error *err)
{
	struct change change = {
		.kind = CHANGE_MKDIR, .path = path, .mode = 0777, .mode_rule = CHANGE_MODE_KEEP};

	return tree_change(tree, &(struct changes){.items = &change, .count = 1}, err);
}

static bool make_with_parents(const struct location *folder, struct error *err)
{
	struct tree *tree = NULL;
	const bool ok = location_tree(folder, &tree, err) && make(tree, "", err);

	tree_free(tree);
	return ok;
}

/* A tree accepts a folder that is there, so a stat goes just ahead to tell. */
static bool make_new(
	const struct location *folder, const struct location_parts *at, struct error *err)
{
	struct async_stat before = {0};

	listing_add_path(&before.found, "");
	listing_add_path(&before.found, at->path);

	const bool sent = async_stat_send(
		&before, &(struct location){folder->remote, at->root}, LOCATION_LINKS_KEPT, err);
	const bool made = sent && (at->path[0] == '\0' || make(before.tree, at->path, err));
	bool ok = async_stat_wait(&before, sent, err);
	const struct listing_entry *parent = &before.found.items[0],
				   *itself = &before.found.items[1];

	if (ok && parent->stamp.type == STAMP_ABSENT) {
		(void)location_error(folder, FAULT_MISSING, "create", err);
		ok = error_hint(err, "add -p to make the folders above it too");
	} else if (ok && itself->stamp.type != STAMP_ABSENT) {
		ok = location_error(folder,
			itself->fault != FAULT_NONE ? itself->fault : FAULT_EXISTS, "create", err);
	}
	async_stat_free(&before);
	return ok && made;
}

bool mkdir_folder(const struct location *folder, bool parents, struct error *err)
{
	struct location_parts at = location_split_at_parent(folder->path);
	const bool ok =
		(path_is_safe(at.path) || location_error(folder, FAULT_TOO_LONG, "create", err)) &&
		(parents ? make_with_parents(folder, err) : make_new(folder, &at, err));

	location_parts_free(&at);
	return ok;
}
