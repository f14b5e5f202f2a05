/* mkdir. */
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/sync/manage.h"
#include "ccsync/tree/query.h"

static bool check_vacant(
	const struct location *folder, struct tree *parent, const char *name, struct error *err)
{
	struct listing there = {0};

	listing_add_path(&there, "");
	listing_add_path(&there, name);

	bool ok = tree_stat(parent, &there, err);
	if (ok && there.items[0].stamp.type == ENTRY_ABSENT) {
		(void)location_error(folder, FAULT_MISSING, "create", err);
		ok = error_hint(err, "add -p to make the folders above it too");
	} else if (ok && there.items[1].stamp.type != ENTRY_ABSENT) {
		const enum fault fault = there.items[1].fault;

		ok = location_error(
			folder, fault != FAULT_NONE ? fault : FAULT_EXISTS, "create", err);
	}
	listing_free(&there);
	return ok;
}

bool manage_mkdir(const struct location *folder, bool parents, struct error *err)
{
	struct rooted at = parents ? (struct rooted){xstrdup(folder->path), xstrdup("")}
				   : rooted_at_parent(folder->path);
	struct change change = {.kind = CHANGE_MKDIR,
		.path = at.path,
		.expect.type = ENTRY_UNKNOWN,
		.mode = 0777,
		.mode_rule = MODE_KEEP};
	struct tree *tree = NULL;
	const bool ok =
		(path_is_safe(at.path) || location_error(folder, FAULT_TOO_LONG, "create", err)) &&
		location_tree(&(struct location){folder->remote, at.root}, &tree, err) &&
		(parents || check_vacant(folder, tree, at.path, err)) &&
		tree_change(tree, &(struct changes){&change, 1, 1}, err);

	tree_free(tree);
	rooted_free(&at);
	return ok;
}
