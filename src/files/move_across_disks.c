/* Hashes the originals, has the tree copy and verify them, and removes them. */
#include "files/move_across_disks.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/transfer/two_way.h"
#include "ccsync/tree/query.h"
#include "files/operands.h"

static bool hash_files(struct tree *tree, struct listing *contents, struct error *err)
{
	struct tree_hash_requests files = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < contents->count; i++) {
		struct listing_entry *entry = &contents->items[i];

		if (entry->stamp.type == STAMP_FILE)
			*ARRAY_PUSH(&files) = (struct tree_hash_request){
				.path = entry->path, .hash = &entry->hash};
		else if (entry->stamp.type == STAMP_SPECIAL)
			ok = tree_error(tree, FAULT_NOT_FILE, "move", entry->path, err);
	}
	ok = ok && tree_hash_files(tree, &files, err);
	free(files.items);
	return ok;
}

/* The originals go next, so the copies must have reached the disk. */
static bool copy_all(struct tree *tree, const struct listing *contents,
	const struct listing_entry *to, struct error *err)
{
	const struct two_way_rules rules = {.one_tree = true,
		.mode_rule = CHANGE_MODE_EXACT,
		.file_mode_mask = 01777,
		.private_folders = true};
	const struct tree_run_id run = tree_new_run();
	struct strlist paths = {0};
	struct changes changes = {0};

	for (size_t i = 0; i < contents->count; i++) {
		const struct listing_entry *entry = &contents->items[i];

		strlist_take(&paths,
			path_join(to->path, path_below(entry->path, contents->items[0].path)));
		two_way_plan(entry, i == 0 ? to : &(struct listing_entry){.path = paths.items[i]},
			false, &rules, &changes);
	}
	changes_sort(&changes);

	bool ok = tree_apply(tree,
		&(struct tree_apply){.changes = changes.items,
			.count = changes.count,
			.run = run.text,
			.durable = true},
		err);
	for (size_t i = 0; ok && i < changes.count; i++)
		if (changes.items[i].fault != FAULT_NONE)
			ok = tree_error(
				tree, changes.items[i].fault, "write", changes.items[i].path, err);
	if (!ok)
		(void)error_hint(
			err, "the original is whole; remove what was copied, and try again");
	free(changes.items);
	strlist_free(&paths);
	return ok;
}

static bool remove_originals(struct tree *tree, const struct listing *contents, struct error *err)
{
	struct changes changes = {0};

	for (size_t i = 0; i < contents->count; i++) {
		const struct listing_entry *entry = &contents->items[i];

		*ARRAY_PUSH(&changes) = (struct change){
			.kind = entry->stamp.type == STAMP_FOLDER ? CHANGE_RMDIR : CHANGE_REMOVE,
			.path = entry->path,
			.expect = entry->stamp};
	}

	const bool ok = tree_change(tree, &changes, err) ||
		error_hint(err,
			"all was copied; compare the two, since something may be writing there");
	free(changes.items);
	return ok;
}

bool move_across_disks(struct tree *tree, const struct listing_entry *from,
	const struct listing_entry *to, struct error *err)
{
	struct listing contents = {0};

	if (!tree->copies_in_place) {
		(void)tree_error(tree, FAULT_OTHER_DISK, "move", from->path, err);
		return error_hint(
			err, "SFTP cannot do that: use `ccsync cp -rp`, then `ccsync rm -r`");
	}

	const bool ok = operands_contents(tree, from, &contents, err) &&
		hash_files(tree, &contents, err) && copy_all(tree, &contents, to, err) &&
		remove_originals(tree, &contents, err);
	listing_free(&contents);
	return ok;
}
