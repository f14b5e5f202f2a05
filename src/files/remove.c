/* rm. */
#include "ccsync/files/remove.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/query.h"
#include "files/operands.h"

static bool refuse_folder(const struct tree *tree, const char *path, struct error *err)
{
	char *shown = tree_display(tree, path);

	(void)error_set(err, ERROR_FAILED, "add -r to remove it with all that it holds",
		"cannot remove %s: it is a folder", shown);
	free(shown);
	return false;
}

bool remove_paths(struct remote *remote, const struct strlist *paths,
	const struct remove_options *how, struct error *err)
{
	const struct operands_rules rules = {.verb = "remove",
		.protected_paths = how->protected_paths,
		.missing_ok = how->missing_ok};
	struct operands operands = {0};
	struct listing tops = {0};
	bool ok = operands_find(&operands, remote, paths, &rules, err);

	for (size_t i = 0; ok && i < operands.entries.count; i++) {
		const struct listing_entry *entry = &operands.entries.items[i];
		const bool covered = tops.count > 0 &&
			path_below(entry->path, tops.items[tops.count - 1].path) != NULL;

		if (entry->stamp.type == STAMP_FOLDER && !how->recursive)
			ok = refuse_folder(operands.tree, entry->path, err);
		else if (!covered)
			listing_add(&tops, entry);
	}
	ok = ok && tree_erase_found(operands.tree, &tops, err);
	for (size_t i = 0; ok && how->removed != NULL && i < operands.present.count; i++)
		strlist_add(how->removed, operands.present.items[i]);
	listing_free(&tops);
	operands_free(&operands);
	return ok;
}
