/* mv, which unlike the real one does not take a group into another group's folder. */
#include "ccsync/files/move.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/tree/query.h"
#include "files/async_stat.h"
#include "files/move_across_disks.h"
#include "files/operands.h"

struct moving {
	const struct move_options *how;
	struct operands operands;
	struct location_parts at; /* the target, in its parent */
	char *folder;             /* where they go: absolute, without links */
	const char *name;         /* the new name of the only one, or NULL */
	/* The folder, then the place of each operand in turn. */
	struct async_stat places;
};

enum { TARGET, TARGET_PARENT };

/* Which of the two places the operands go to, or why they cannot go there. */
static enum fault choose_folder(
	struct moving *moving, enum stamp_type type, struct tree_place places[2])
{
	const struct listing *entries = &moving->operands.entries;
	const char *target = moving->how->target;
	const bool into = moving->how->into_folder && type == STAMP_FOLDER;
	const bool renames = entries->count == 1 && location_has_name(target) &&
		(!location_wants_folder(target) || entries->items[0].stamp.type == STAMP_FOLDER);
	struct tree_place *folder = &places[into ? TARGET : TARGET_PARENT];

	if (!into && !renames)
		return type == STAMP_ABSENT ? FAULT_MISSING : FAULT_NOT_FOLDER;
	if (folder->fault == FAULT_NONE) {
		moving->folder = xstrdup(folder->resolved);
		moving->name = into ? NULL : moving->at.path;
	}
	return folder->fault;
}

static bool find_both_ends(struct moving *moving, const struct location *target,
	const struct strlist *paths, struct error *err)
{
	struct tree_place places[] = {
		[TARGET] = {.path = target->path}, [TARGET_PARENT] = {.path = moving->at.root}};
	const struct operands_rules rules = {.verb = "move",
		.protected_paths = moving->how->protected_paths,
		.also = places,
		.also_count = COUNT_OF(places)};
	struct async_stat there = {0};
	bool ok = async_stat_send_for(&there, target, LOCATION_LINKS_FOLLOWED, err) &&
		operands_find(&moving->operands, target->remote, paths, &rules, err);

	ok = async_stat_wait(&there, ok, err);
	if (ok) {
		const enum fault fault =
			choose_folder(moving, there.found.items[0].stamp.type, places);

		ok = fault == FAULT_NONE;
		if (!ok)
			(void)location_error(target, fault, "move to", err);
		if (fault == FAULT_MISSING)
			(void)location_hint_mkdir(
				paths->count > 1 || location_wants_folder(target->path)
					? target
					: &(struct location){target->remote, moving->at.root},
				err);
	}
	free(places[TARGET].resolved);
	free(places[TARGET_PARENT].resolved);
	async_stat_free(&there);
	return ok;
}

static bool stat_places(struct moving *moving, struct remote *remote, struct error *err)
{
	const struct listing *entries = &moving->operands.entries;
	const struct move_options *how = moving->how;
	const char *folder = moving->folder + (moving->folder[0] == '/');
	bool ok = true, tree = false;

	listing_add_path(&moving->places.found, folder);
	for (size_t i = 0; ok && i < entries->count; i++) {
		char *path = path_join(folder,
			moving->name != NULL ? moving->name : path_name(entries->items[i].path));

		tree |= entries->items[i].stamp.type == STAMP_FOLDER;
		listing_add_path(&moving->places.found, path);
		ok = path_is_safe(path) ||
			tree_error(moving->operands.tree, FAULT_TOO_LONG, "move to", path, err);
		free(path);
	}
	ok = ok &&
		async_stat_send(&moving->places, &(struct location){remote, "/"},
			LOCATION_LINKS_KEPT, err) &&
		(how->check.target == NULL ||
			how->check.target(how->check.context, moving->folder, tree, err));
	return async_stat_wait(&moving->places, ok, err);
}

static bool refuse_taken(const char *from, const char *to, bool replaceable, struct error *err)
{
	(void)error_set(err, ERROR_CONFLICT, "choose another name, or remove it first",
		"did not move %s: %s exists", from, to);
	err->fault = replaceable ? FAULT_EXISTS : FAULT_NONE;
	return false;
}

static bool check_place(const struct moving *moving, const struct listing_entry *from,
	const struct listing_entry *to, struct error *err)
{
	const bool files = from->stamp.type != STAMP_FOLDER && to->stamp.type != STAMP_FOLDER;
	char *shown_from = tree_display(moving->operands.tree, from->path);
	char *shown_to = tree_display(moving->operands.tree, to->path);
	bool ok = true;

	if (path_below(to->path, from->path) != NULL)
		ok = error_set(err, ERROR_FAILED, "choose another target",
			"cannot move %s onto or into itself", shown_from);
	else if (to->stamp.type == STAMP_UNKNOWN)
		ok = fault_error(err, to->fault, "move to", shown_to);
	else if (to->stamp.type != STAMP_ABSENT && !(files && moving->how->replace))
		ok = refuse_taken(shown_from, shown_to, files, err);
	free(shown_to);
	free(shown_from);
	return ok;
}

static bool refuse_same(
	const struct tree *tree, const char *from, const char *to, struct error *err)
{
	char *shown_from = tree_display(tree, from), *shown_to = tree_display(tree, to);
	char *word = text_quote(shown_from);

	(void)error_set(err, ERROR_FAILED, NULL, "did not move %s: it and %s are the same file",
		shown_from, shown_to);
	(void)error_hint(err, "to keep only the second name, run `ccsync rm %s`", word);
	free(word);
	free(shown_to);
	free(shown_from);
	return false;
}

/* A link that took the place of what it leads to would destroy that, and lead to itself. */
static bool check_not_linked(const struct moving *moving, struct error *err)
{
	const struct listing *entries = &moving->operands.entries;
	struct tree *tree = moving->operands.tree;
	struct tree_place *ends = xcalloc(2 * entries->count, sizeof(*ends));
	size_t count = 0;
	bool ok = true;

	for (size_t i = 0; ok && i < entries->count; i++) {
		const struct listing_entry *from = &entries->items[i],
					   *to = &moving->places.found.items[i + 1];

		if (strcmp(from->path, to->path) == 0)
			continue;
		if (from->stamp.type == STAMP_LINK && to->stamp.type != STAMP_ABSENT) {
			ends[count++].path = from->path;
			ends[count++].path = to->path;
		} else if (from->stamp.inode != 0 && stamp_matches(&from->stamp, &to->stamp) &&
			from->stamp.type == STAMP_FILE) {
			ok = refuse_same(tree, from->path, to->path, err);
		}
	}
	ok = ok && (count == 0 || tree_locate(tree, ends, count, err));
	for (size_t i = 0; i < count; i += 2) {
		if (ok && ends[i].fault == FAULT_NONE && ends[i + 1].fault == FAULT_NONE &&
			strcmp(ends[i].resolved, ends[i + 1].resolved) == 0)
			ok = refuse_same(tree, ends[i].path, ends[i + 1].path, err);
		free(ends[i].resolved);
		free(ends[i + 1].resolved);
	}
	free(ends);
	return ok;
}

static bool check_places(const struct moving *moving, struct error *err)
{
	const struct listing *entries = &moving->operands.entries;
	const struct move_options *how = moving->how;
	struct listing distinct = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < entries->count; i++) {
		listing_add_path(&distinct, moving->places.found.items[i + 1].path);
		ok = check_place(
			moving, &entries->items[i], &moving->places.found.items[i + 1], err);
	}
	listing_sort(&distinct);
	if (ok && distinct.count < entries->count)
		ok = error_set(err, ERROR_FAILED, "move them one at a time, to other names",
			"cannot move to %s: two of the sources have the same name", how->target);
	listing_free(&distinct);
	return ok;
}

/* Gives a tree that was renamed into a setgid folder what it would have got if made there. */
static bool adopt_group(
	struct tree *tree, const struct listing_entry *moved, uint32_t gid, struct error *err)
{
	struct listing contents = {0};
	struct changes changes = {0};
	bool ok = operands_contents(tree, moved, &contents, err);

	for (size_t i = 0; ok && i < contents.count; i++) {
		const struct listing_entry *entry = &contents.items[i];
		const uint16_t setgid = entry->stamp.type == STAMP_FOLDER ? S_ISGID : 0;

		if (entry->gid != gid || (entry->stamp.mode & setgid) != setgid)
			*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_ATTRS,
				.path = entry->path,
				.expect.type = STAMP_UNKNOWN,
				.mode = entry->stamp.mode | setgid,
				.mode_rule = setgid != 0 ? CHANGE_MODE_EXACT : CHANGE_MODE_KEEP,
				.gid = gid,
				.set_group = true};
	}
	ok = ok && tree_change(tree, &changes, err);
	if (!ok && err->kind == ERROR_FAILED)
		(void)error_hint(err, "it was moved, but counts against its old group's quota");
	free(changes.items);
	listing_free(&contents);
	return ok;
}

static bool finish_move(const struct moving *moving, const struct change *change, struct error *err)
{
	struct tree *tree = moving->operands.tree;
	const struct listing_entry *folder = &moving->places.found.items[0];
	struct listing_entry entry = *listing_find(&moving->operands.entries, change->from);

	if (change->fault == FAULT_OTHER_DISK)
		return move_across_disks(tree, change->from,
			&(struct listing_entry){.path = change->path, .stamp = change->expect},
			err);
	if (change->fault != FAULT_NONE)
		return tree_error(tree, change->fault, "move", change->from, err);
	entry.path = change->path;
	return (folder->stamp.mode & S_ISGID) == 0 || entry.gid == folder->gid ||
		adopt_group(tree, &entry, folder->gid, err);
}

static bool rename_all(const struct moving *moving, struct error *err)
{
	const struct listing *entries = &moving->operands.entries;
	const struct tree_run_id run = tree_new_run();
	struct changes changes = {0};

	for (size_t i = 0; i < entries->count; i++)
		*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_MOVE,
			.path = moving->places.found.items[i + 1].path,
			.expect = moving->places.found.items[i + 1].stamp,
			.from = entries->items[i].path,
			.from_expect.type = STAMP_UNKNOWN,
			.time_rule = CHANGE_TIME_SOURCE};
	changes_sort(&changes);

	const bool sent = tree_apply(moving->operands.tree,
		&(struct tree_apply){
			.changes = changes.items, .count = changes.count, .run = run.text},
		err);
	bool ok = sent;
	for (size_t i = 0; sent && i < changes.count; i++) {
		struct error later;

		if (!finish_move(moving, &changes.items[i], ok ? err : &later))
			ok = false;
	}
	free(changes.items);
	return ok;
}

bool move_paths(struct remote *remote, const struct strlist *paths, const struct move_options *how,
	struct error *err)
{
	struct moving moving = {.how = how, .at = location_split_at_parent(how->target)};
	const bool ok =
		find_both_ends(&moving, &(struct location){remote, how->target}, paths, err) &&
		stat_places(&moving, remote, err) && check_not_linked(&moving, err) &&
		check_places(&moving, err) && rename_all(&moving, err);

	async_stat_free(&moving.places);
	location_parts_free(&moving.at);
	free(moving.folder);
	operands_free(&moving.operands);
	return ok;
}
