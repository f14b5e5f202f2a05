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
	err->fault = FAULT_NOT_FILE;
	free(shown);
	return false;
}

static void count_entry(void *context, const struct listing_entry *entry)
{
	struct remove_totals *totals = context;

	if (entry->stamp.type != STAMP_FOLDER) {
		totals->files++;
		totals->bytes += entry->stamp.size;
	} else if (entry->fault == FAULT_NONE) {
		totals->folders++;
	}
}

static bool add_up(struct tree *tree, const struct listing *tops, struct remove_totals *totals,
	struct error *err)
{
	struct strlist folders = {0};

	*totals = (struct remove_totals){.paths = tops->count};
	for (size_t i = 0; i < tops->count; i++) {
		count_entry(totals, &tops->items[i]);
		if (tops->items[i].stamp.type == STAMP_FOLDER)
			strlist_add(&folders, tops->items[i].path);
	}

	const struct tree_scan scan = {
		.folders = (const char *const *)folders.items, .folder_count = folders.count};
	const bool ok = folders.count == 0 || tree_scan(tree, &scan, count_entry, totals, err);

	strlist_free(&folders);
	return ok;
}

static bool confirm(struct tree *tree, const struct listing *tops, const struct remove_options *how,
	struct error *err)
{
	struct remove_totals totals;

	if (!add_up(tree, tops, &totals, err))
		return false;
	if (totals.folders == 0)
		return true;

	char *first = tree_display(tree, tops->items[0].path);
	totals.first = first;

	const bool agreed = how->confirm(&totals);
	free(first);
	return agreed || error_set(err, ERROR_CONFLICT, NULL, "nothing was removed");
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
	if (how->dry_run != NULL)
		ok = ok && add_up(operands.tree, &tops, how->dry_run, err);
	else
		ok = ok && (how->confirm == NULL || confirm(operands.tree, &tops, how, err)) &&
			tree_erase_found(operands.tree, &tops, err);
	for (size_t i = 0; ok && how->removed != NULL && i < operands.present.count; i++)
		strlist_add(how->removed, operands.present.items[i]);
	listing_free(&tops);
	operands_free(&operands);
	return ok;
}
