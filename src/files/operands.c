/* Resolves the paths that are to be removed or moved, and refuses the dangerous ones. */
#include "files/operands.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/tree/query.h"
#include "files/async_stat.h"

static bool refuse(
	const struct location *typed, const char *verb, const char *why, struct error *err)
{
	char *shown = location_display(typed);

	(void)error_set(err, ERROR_FAILED, "name the files or folders inside it instead",
		"will not %s %s: %s", verb, shown, why);
	free(shown);
	return false;
}

/* A folder at the top of a disk, such as /home or /project, counts even if none is listed. */
static bool holds_protected(const char *path, const struct strlist *protected_paths)
{
	for (size_t i = 0; protected_paths != NULL && i < protected_paths->count; i++)
		if (path_below(protected_paths->items[i], path) != NULL)
			return true;
	return path_parent_len(path) == 1;
}

struct typed_path {
	struct location_parts typed;
	size_t parent; /* the index of its folder among the parents */
	size_t name;   /* its index among that folder's names */
};

/* Each distinct folder is looked at once: the matches of a pattern mostly share theirs. */
struct parents {
	struct typed_path *operands; /* one for each path */
	struct tree_place *places;   /* one for each folder, then the rules' own */
	struct async_stat *names;    /* one for each folder */
	size_t count;
};

static void group_by_parent(struct parents *parents, const struct strlist *paths, size_t extra)
{
	struct map index = {0};

	parents->operands = xcalloc(paths->count, sizeof(*parents->operands));
	parents->places = xcalloc(paths->count + extra, sizeof(*parents->places));
	parents->names = xcalloc(paths->count, sizeof(*parents->names));
	for (size_t i = 0; i < paths->count; i++) {
		struct typed_path *operand = &parents->operands[i];

		operand->typed = location_split_at_parent(paths->items[i]);

		const char *root = operand->typed.root, *name = operand->typed.path;
		if (!map_get(&index, root, strlen(root), &operand->parent)) {
			operand->parent = parents->count++;
			map_put(&index, root, strlen(root), operand->parent);
			parents->places[operand->parent].path = root;
		}

		struct listing *names = &parents->names[operand->parent].found;
		operand->name = names->count;
		listing_add_path(names, path_is_safe(name) ? name : "");
	}
	map_free(&index);
}

static bool examine_parents(struct parents *parents, struct remote *remote,
	const struct operands_rules *rules, struct error *err)
{
	struct tree_place *also = parents->places + parents->count;
	struct tree *home = NULL;
	bool ok = true;

	for (size_t i = 0; ok && i < parents->count; i++)
		ok = async_stat_send(&parents->names[i],
			&(struct location){remote, parents->places[i].path}, LOCATION_LINKS_KEPT,
			err);
	for (size_t i = 0; i < rules->also_count; i++)
		also[i] = rules->also[i];
	ok = ok && location_tree(&(struct location){remote, ""}, &home, err) &&
		tree_locate(home, parents->places, parents->count + rules->also_count, err);
	for (size_t i = 0; i < rules->also_count; i++)
		rules->also[i] = also[i];
	for (size_t i = 0; i < parents->count; i++)
		ok = async_stat_wait(&parents->names[i], ok, err);
	tree_free(home);
	return ok;
}

static void parents_free(struct parents *parents, size_t path_count)
{
	for (size_t i = 0; i < path_count; i++)
		location_parts_free(&parents->operands[i].typed);
	for (size_t i = 0; i < parents->count; i++) {
		free(parents->places[i].resolved);
		async_stat_free(&parents->names[i]);
	}
	free(parents->operands);
	free(parents->places);
	free(parents->names);
}

/* The absolute path, which the caller frees; or NULL, with the cause in `fault`. */
static char *resolved_path(
	const struct parents *parents, const struct typed_path *operand, enum fault *fault)
{
	const struct tree_place *parent = &parents->places[operand->parent];

	*fault = parent->fault;
	if (*fault != FAULT_NONE)
		return NULL;

	char *path = path_join(parent->resolved, operand->typed.path);
	if (path[0] == '/' && path_is_safe(path + 1))
		return path;
	*fault = FAULT_TOO_LONG;
	free(path);
	return NULL;
}

static bool add_operand(struct operands *operands, const struct parents *parents,
	const struct typed_path *operand, const struct location *typed,
	const struct operands_rules *rules, struct error *err)
{
	struct listing_entry entry = parents->names[operand->parent].found.items[operand->name];
	enum fault fault = FAULT_NONE;
	char *path = resolved_path(parents, operand, &fault);
	bool ok = true;

	if (fault == FAULT_NONE)
		fault = entry.stamp.type == STAMP_ABSENT ? FAULT_MISSING : entry.fault;
	if (entry.stamp.type == STAMP_FILE && location_wants_folder(typed->path))
		fault = FAULT_NOT_FOLDER;
	if (!location_has_name(typed->path)) {
		ok = refuse(typed, rules->verb,
			"the path does not end in the name of a file or folder", err);
	} else if (path != NULL && fault != FAULT_MISSING &&
		holds_protected(path, rules->protected_paths)) {
		ok = refuse(typed, rules->verb,
			"it is or holds a home folder, a folder of projects or a whole file system",
			err);
	} else if (path != NULL && fault == FAULT_NONE) {
		entry.path = path + 1;
		listing_add(&operands->entries, &entry);
		strlist_add(&operands->present, typed->path);
	} else if (fault != FAULT_MISSING || !rules->missing_ok) {
		ok = location_typed_error(typed, fault, rules->verb, err);
	}
	free(path);
	return ok;
}

bool operands_find(struct operands *operands, struct remote *remote, const struct strlist *paths,
	const struct operands_rules *rules, struct error *err)
{
	struct parents parents = {0};

	group_by_parent(&parents, paths, rules->also_count);

	bool ok = examine_parents(&parents, remote, rules, err);
	for (size_t i = 0; ok && i < paths->count; i++)
		ok = add_operand(operands, &parents, &parents.operands[i],
			&(struct location){remote, paths->items[i]}, rules, err);
	parents_free(&parents, paths->count);
	listing_sort(&operands->entries);
	return ok && location_tree(&(struct location){remote, "/"}, &operands->tree, err);
}

void operands_free(struct operands *operands)
{
	tree_free(operands->tree);
	listing_free(&operands->entries);
	strlist_free(&operands->present);
}

bool operands_contents(struct tree *tree, const struct listing_entry *top, struct listing *contents,
	struct error *err)
{
	const struct tree_scan scan = {
		.folders = &top->path, .folder_count = top->stamp.type == STAMP_FOLDER};

	listing_add(contents, top);
	if (!tree_list(tree, &scan, contents, err))
		return false;
	for (size_t i = 0; i < contents->count; i++)
		if (contents->items[i].fault != FAULT_NONE)
			return tree_error(tree, contents->items[i].fault, "read",
				contents->items[i].path, err);
	return true;
}
