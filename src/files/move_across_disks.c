/* A move between two disks of one machine, such as scratch and a group's folder. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/files/operands.h"
#include "ccsync/tree/query.h"

struct carrying {
	struct tree *tree;
	struct listing contents;
	struct arena strings;
};

static bool hash_files(struct carrying *carrying, struct error *err)
{
	struct listing *contents = &carrying->contents;
	struct description *files = xcalloc(contents->count, sizeof(*files));
	size_t count = 0;
	bool ok = true;

	for (size_t i = 0; ok && i < contents->count; i++) {
		const struct entry *entry = &contents->items[i];

		if (entry->stamp.type == ENTRY_FILE)
			files[count++] =
				(struct description){.path = entry->path, .length = WHOLE_FILE};
		else if (entry->stamp.type == ENTRY_SPECIAL)
			ok = tree_error(carrying->tree, FAULT_NOT_FILE, "move", entry->path, err);
	}
	ok = ok && tree_describe(carrying->tree, files, count, err);
	for (size_t i = 0; ok && i < count; i++) {
		listing_find(contents, files[i].path)->hash = files[i].hash;
		ok = files[i].fault == FAULT_NONE ||
			tree_error(carrying->tree, files[i].fault, "read", files[i].path, err);
	}
	free(files);
	return ok;
}

static void add_copy(struct changes *changes, const struct entry *entry, const char *path,
	const struct stamp *expect)
{
	struct change change = {.kind = CHANGE_COPY,
		.path = path,
		.from = entry->path,
		.expect = *expect,
		.hash = entry->hash,
		.size = entry->stamp.size,
		.mode = entry->stamp.mode & 01777,
		.mode_rule = MODE_EXACT,
		.time_rule = TIME_SOURCE,
		.mtime_ns = entry->stamp.mtime_ns,
		.atime = entry->atime};

	if (entry->stamp.type == ENTRY_LINK) {
		change.kind = CHANGE_LINK;
		change.from = entry->link;
	} else if (entry->stamp.type == ENTRY_FOLDER) {
		*ARRAY_PUSH(changes) = (struct change){.kind = CHANGE_MKDIR,
			.path = path,
			.mode = S_IRWXU,
			.mode_rule = MODE_MASKED};
		change.kind = CHANGE_ATTRS;
		change.from = NULL;
		change.expect.type = ENTRY_FOLDER;
	}
	*ARRAY_PUSH(changes) = change;
}

/* The originals go next, so the copies must have reached the disk. */
static bool copy_all(struct carrying *carrying, const struct entry *to, struct error *err)
{
	const struct listing *contents = &carrying->contents;
	const struct run_id run = tree_new_run();
	struct changes changes = {0};

	for (size_t i = 0; i < contents->count; i++) {
		const struct entry *entry = &contents->items[i];
		char *path = path_join(to->path, path_below(entry->path, contents->items[0].path));

		add_copy(&changes, entry, arena_copy(&carrying->strings, path, strlen(path)),
			i == 0 ? &to->stamp : &(struct stamp){0});
		free(path);
	}
	changes_sort(&changes);

	bool ok = tree_apply(carrying->tree,
		&(struct apply){.changes = changes.items,
			.count = changes.count,
			.run = run.text,
			.durable = true},
		err);
	for (size_t i = 0; ok && i < changes.count; i++)
		if (changes.items[i].fault != FAULT_NONE)
			ok = tree_error(carrying->tree, changes.items[i].fault, "write",
				changes.items[i].path, err);
	if (!ok)
		(void)error_hint(
			err, "the original is whole; remove what was copied, and try again");
	free(changes.items);
	return ok;
}

static bool remove_originals(const struct carrying *carrying, struct error *err)
{
	struct changes changes = {0};

	for (size_t i = 0; i < carrying->contents.count; i++) {
		const struct entry *entry = &carrying->contents.items[i];

		*ARRAY_PUSH(&changes) = (struct change){
			.kind = entry->stamp.type == ENTRY_FOLDER ? CHANGE_RMDIR : CHANGE_REMOVE,
			.path = entry->path,
			.expect = entry->stamp};
	}

	const bool ok = tree_change(carrying->tree, &changes, err) ||
		error_hint(err,
			"all was copied; compare the two, since something may be writing there");
	free(changes.items);
	return ok;
}

bool subjects_carry(
	struct tree *tree, const struct entry *from, const struct entry *to, struct error *err)
{
	struct carrying carrying = {.tree = tree};

	if (!tree->deltas) {
		(void)tree_error(tree, FAULT_OTHER_DISK, "move", from->path, err);
		return error_hint(
			err, "SFTP cannot do that: use `ccsync cp -rp`, then `ccsync rm -r`");
	}

	const bool ok = subjects_contents(tree, from, &carrying.contents, err) &&
		hash_files(&carrying, err) && copy_all(&carrying, to, err) &&
		remove_originals(&carrying, err);
	listing_free(&carrying.contents);
	arena_free(&carrying.strings);
	return ok;
}
