/* Pins down the paths that are to be removed or moved, and refuses the dangerous ones. */
#include "ccsync/sync/manage/subjects.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/tree/query.h"

static bool refuse(struct remote *remote, const char *path, const char *verb, const char *why,
	struct error *err)
{
	char *shown = location_display(&(struct location){remote, path});

	(void)error_set(err, ERROR_FAILED, "name the files or folders inside it instead",
		"will not %s %s: %s", verb, shown, why);
	free(shown);
	return false;
}

/* A folder at the top of a disk, such as /home or /project, counts even if none is listed. */
static bool holds_landmark(const char *path, const struct strlist *landmarks)
{
	for (size_t i = 0; landmarks != NULL && i < landmarks->count; i++)
		if (path_below(landmarks->items[i], path) != NULL)
			return true;
	return path_parent_len(path) == 1;
}

/* Each distinct folder is resolved once: the matches of a pattern mostly share theirs. */
struct parents {
	struct rooted *typed;
	struct place *places;
	struct map index;
	size_t count;
};

static bool resolve_parents(struct parents *parents, struct remote *remote,
	const struct strlist *paths, struct error *err)
{
	struct tree *home = NULL;

	parents->typed = xcalloc(paths->count, sizeof(*parents->typed));
	parents->places = xcalloc(paths->count, sizeof(*parents->places));
	for (size_t i = 0; i < paths->count; i++) {
		parents->typed[i] = rooted_at_parent(paths->items[i]);

		const char *root = parents->typed[i].root;
		if (!map_get(&parents->index, root, strlen(root), NULL)) {
			map_put(&parents->index, root, strlen(root), parents->count);
			parents->places[parents->count++].path = root;
		}
	}

	const bool ok = location_tree(&(struct location){remote, ""}, &home, err) &&
		tree_locate(home, parents->places, parents->count, err);
	tree_free(home);
	return ok;
}

static void parents_free(struct parents *parents, size_t path_count)
{
	for (size_t i = 0; i < path_count; i++) {
		rooted_free(&parents->typed[i]);
		free(parents->places[i].resolved);
	}
	free(parents->typed);
	free(parents->places);
	map_free(&parents->index);
}

/* The absolute path, which the caller frees; or NULL, with the cause in `fault`. */
static char *pinned(const struct parents *parents, size_t number, enum fault *fault)
{
	const struct rooted *typed = &parents->typed[number];
	size_t at = 0;

	(void)map_get(&parents->index, typed->root, strlen(typed->root), &at);
	*fault = parents->places[at].fault;
	if (*fault != FAULT_NONE)
		return NULL;

	char *path = path_join(parents->places[at].resolved, typed->path);
	if (path[0] == '/' && path_is_safe(path + 1))
		return path;
	*fault = FAULT_TOO_LONG;
	free(path);
	return NULL;
}

bool subjects_find(struct subjects *subjects, struct remote *remote, const struct strlist *paths,
	const struct subject_rules *rules, struct error *err)
{
	struct parents parents = {0};
	bool ok = resolve_parents(&parents, remote, paths, err);

	for (size_t i = 0; ok && i < paths->count; i++) {
		const char *typed = paths->items[i];
		enum fault fault = FAULT_NONE;
		char *path = pinned(&parents, i, &fault);

		if (!location_has_name(typed))
			ok = refuse(remote, typed, rules->verb,
				"the path does not end in a name of its own", err);
		else if (path != NULL && holds_landmark(path, rules->landmarks))
			ok = refuse(remote, typed, rules->verb,
				"it is or holds a home, a group's folder or a whole file system",
				err);
		else if (path != NULL)
			listing_add_path(&subjects->entries, path + 1);
		else if (fault != FAULT_MISSING || !rules->missing_ok)
			ok = location_error(
				&(struct location){remote, typed}, fault, rules->verb, err);
		free(path);
	}
	parents_free(&parents, paths->count);
	listing_sort(&subjects->entries);
	ok = ok && location_tree(&(struct location){remote, "/"}, &subjects->tree, err) &&
		tree_stat(subjects->tree, &subjects->entries, err);
	for (size_t i = 0; ok && i < subjects->entries.count; i++) {
		const struct entry *entry = &subjects->entries.items[i];

		if (entry->stamp.type == ENTRY_UNKNOWN)
			ok = tree_error(
				subjects->tree, entry->fault, rules->verb, entry->path, err);
		else if (entry->stamp.type == ENTRY_ABSENT && !rules->missing_ok)
			ok = tree_error(
				subjects->tree, FAULT_MISSING, rules->verb, entry->path, err);
	}
	return ok;
}

void subjects_free(struct subjects *subjects)
{
	tree_free(subjects->tree);
	listing_free(&subjects->entries);
}

bool subjects_contents(
	struct tree *tree, const struct entry *top, struct listing *contents, struct error *err)
{
	const struct scan scan = {
		.folders = &top->path, .folder_count = top->stamp.type == ENTRY_FOLDER};

	listing_add(contents, top);
	if (!tree_list(tree, &scan, contents, err))
		return false;
	for (size_t i = 0; i < contents->count; i++)
		if (contents->items[i].fault != FAULT_NONE)
			return tree_error(tree, contents->items[i].fault, "read",
				contents->items[i].path, err);
	return true;
}
