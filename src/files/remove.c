/* rm. */
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/files/operands.h"
#include "ccsync/tree/query.h"

static bool refuse_folder(const struct tree *tree, const char *path, struct error *err)
{
	char *shown = tree_display(tree, path);

	(void)error_set(err, ERROR_FAILED, "add -r to remove it with all that it holds",
		"cannot remove %s: it is a folder", shown);
	free(shown);
	return false;
}

bool manage_remove(struct remote *remote, const struct strlist *paths,
	const struct remove_options *how, struct error *err)
{
	const struct subject_rules rules = {"remove", how->landmarks, how->missing_ok};
	struct subjects subjects = {0};
	struct listing doomed = {0};
	bool ok = subjects_find(&subjects, remote, paths, &rules, err);

	for (size_t i = 0; ok && i < subjects.entries.count; i++) {
		const struct entry *entry = &subjects.entries.items[i];
		const bool covered = doomed.count > 0 &&
			path_below(entry->path, doomed.items[doomed.count - 1].path) != NULL;

		if (entry->stamp.type == ENTRY_FOLDER && !how->recursive)
			ok = refuse_folder(subjects.tree, entry->path, err);
		else if (!covered)
			listing_add(&doomed, entry);
	}
	ok = ok && tree_erase_found(subjects.tree, &doomed, err);
	for (size_t i = 0; ok && how->removed != NULL && i < subjects.present.count; i++)
		strlist_add(how->removed, subjects.present.items[i]);
	listing_free(&doomed);
	subjects_free(&subjects);
	return ok;
}
