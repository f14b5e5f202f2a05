/* Hashes the originals, has the tree copy and verify them, and removes them. */
#include "files/move_across_disks.h"

#include <stdlib.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/base/suggest.h"
#include "ccsync/base/text.h"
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
			.durable = TREE_DURABLE_ALL},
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

/* Removing one name of a file changes the ctime that its other names show, so that is not compared.
 */
static void allow_for_hard_links(struct listing *contents)
{
	struct map inodes = {0};

	for (size_t i = 0; i < contents->count; i++) {
		struct stamp *stamp = &contents->items[i].stamp;
		size_t first = 0;

		if (map_get(&inodes, &stamp->inode, sizeof(stamp->inode), &first))
			stamp->coarse = contents->items[first].stamp.coarse = true;
		else
			map_put(&inodes, &stamp->inode, sizeof(stamp->inode), i);
	}
	map_free(&inodes);
}

static bool remove_originals(struct tree *tree, struct listing *contents, struct error *err)
{
	struct changes changes = {0};

	allow_for_hard_links(contents);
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

static bool explain_sftp(
	const struct tree *tree, const char *from, const char *to, struct error *err)
{
	char *shown_from = tree_display(tree, from), *shown_to = tree_display(tree, to);
	char *source = text_quote(shown_from), *target = text_quote(shown_to);
	char *line = xasprintf("ccsync cp -rp %s %s && ccsync rm -r %s", source, target, source);

	(void)tree_error(tree, FAULT_OTHER_DISK, "move", from, err);
	(void)suggest_command(err,
		"SFTP cannot do that; to copy it through this laptop, following its symlinks",
		line);
	free(line);
	free(target);
	free(source);
	free(shown_to);
	free(shown_from);
	return false;
}

bool move_across_disks(
	struct tree *tree, const char *from, const struct listing_entry *to, struct error *err)
{
	if (!tree->copies_in_place)
		return explain_sftp(tree, from, to->path, err);

	/* It is looked at anew, since another name of it may have been moved just before. */
	struct listing top = {0}, contents = {0};
	const struct listing_entry *entry = listing_add_path(&top, from);
	const bool ok = tree_stat(tree, &top, err) &&
		(entry->stamp.type != STAMP_ABSENT ||
			tree_error(tree, FAULT_MISSING, "move", from, err)) &&
		operands_contents(tree, entry, &contents, err) &&
		hash_files(tree, &contents, err) && copy_all(tree, &contents, to, err) &&
		remove_originals(tree, &contents, err);

	listing_free(&contents);
	listing_free(&top);
	return ok;
}
