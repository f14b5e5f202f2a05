/* Pins down the paths that are to be removed or moved, and refuses the dangerous ones. */
#include "ccsync/files/operands.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/files/async_stat.h"
#include "ccsync/tree/query.h"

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
static bool holds_landmark(const char *path, const struct strlist *landmarks)
{
	for (size_t i = 0; landmarks != NULL && i < landmarks->count; i++)
		if (path_below(landmarks->items[i], path) != NULL)
			return true;
	return path_parent_len(path) == 1;
}

struct subject {
	struct rooted typed;
	size_t parent,
		name; /* its folder among the parents, and its place among that one's names */
};

/* Each distinct folder is looked at once: the matches of a pattern mostly share theirs. */
struct parents {
	struct subject *subjects; /* one for each path */
	struct place *places;     /* one for each folder, then the rules' own */
	struct async_stat *names; /* one for each folder */
	size_t count;
};

static void group_by_parent(struct parents *parents, const struct strlist *paths, size_t spare)
{
	struct map index = {0};

	parents->subjects = xcalloc(paths->count, sizeof(*parents->subjects));
	parents->places = xcalloc(paths->count + spare, sizeof(*parents->places));
	parents->names = xcalloc(paths->count, sizeof(*parents->names));
	for (size_t i = 0; i < paths->count; i++) {
		struct subject *subject = &parents->subjects[i];

		subject->typed = rooted_at_parent(paths->items[i]);

		const char *root = subject->typed.root, *name = subject->typed.path;
		if (!map_get(&index, root, strlen(root), &subject->parent)) {
			subject->parent = parents->count++;
			map_put(&index, root, strlen(root), subject->parent);
			parents->places[subject->parent].path = root;
		}

		struct listing *names = &parents->names[subject->parent].found;
		subject->name = names->count;
		listing_add_path(names, path_is_safe(name) ? name : "");
	}
	map_free(&index);
}

static bool look(struct parents *parents, struct remote *remote, const struct subject_rules *rules,
	struct error *err)
{
	struct place *also = parents->places + parents->count;
	struct tree *home = NULL;
	bool ok = true;

	for (size_t i = 0; ok && i < parents->count; i++)
		ok = async_stat_send(&parents->names[i],
			&(struct location){remote, parents->places[i].path}, LINKS_KEPT, err);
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
		rooted_free(&parents->subjects[i].typed);
	for (size_t i = 0; i < parents->count; i++) {
		free(parents->places[i].resolved);
		async_stat_free(&parents->names[i]);
	}
	free(parents->subjects);
	free(parents->places);
	free(parents->names);
}

/* The absolute path, which the caller frees; or NULL, with the cause in `fault`. */
static char *pinned(const struct parents *parents, const struct subject *subject, enum fault *fault)
{
	const struct place *parent = &parents->places[subject->parent];

	*fault = parent->fault;
	if (*fault != FAULT_NONE)
		return NULL;

	char *path = path_join(parent->resolved, subject->typed.path);
	if (path[0] == '/' && path_is_safe(path + 1))
		return path;
	*fault = FAULT_TOO_LONG;
	free(path);
	return NULL;
}

static bool add_subject(struct subjects *subjects, const struct parents *parents,
	const struct subject *subject, const struct location *typed,
	const struct subject_rules *rules, struct error *err)
{
	struct entry entry = parents->names[subject->parent].found.items[subject->name];
	enum fault fault = FAULT_NONE;
	char *path = pinned(parents, subject, &fault);
	bool ok = true;

	if (fault == FAULT_NONE)
		fault = entry.stamp.type == ENTRY_ABSENT ? FAULT_MISSING : entry.fault;
	if (entry.stamp.type == ENTRY_FILE && location_wants_folder(typed->path))
		fault = FAULT_NOT_FOLDER;
	if (!location_has_name(typed->path)) {
		ok = refuse(typed, rules->verb, "the path does not end in a name of its own", err);
	} else if (path != NULL && fault != FAULT_MISSING &&
		holds_landmark(path, rules->landmarks)) {
		ok = refuse(typed, rules->verb,
			"it is or holds a home, a group's folder or a whole file system", err);
	} else if (path != NULL && fault == FAULT_NONE) {
		entry.path = path + 1;
		listing_add(&subjects->entries, &entry);
		strlist_add(&subjects->present, typed->path);
	} else if (fault != FAULT_MISSING || !rules->missing_ok) {
		ok = location_error(typed, fault, rules->verb, err);
	}
	free(path);
	return ok;
}

bool subjects_find(struct subjects *subjects, struct remote *remote, const struct strlist *paths,
	const struct subject_rules *rules, struct error *err)
{
	struct parents parents = {0};

	group_by_parent(&parents, paths, rules->also_count);

	bool ok = look(&parents, remote, rules, err);
	for (size_t i = 0; ok && i < paths->count; i++)
		ok = add_subject(subjects, &parents, &parents.subjects[i],
			&(struct location){remote, paths->items[i]}, rules, err);
	parents_free(&parents, paths->count);
	listing_sort(&subjects->entries);
	return ok && location_tree(&(struct location){remote, "/"}, &subjects->tree, err);
}

void subjects_free(struct subjects *subjects)
{
	tree_free(subjects->tree);
	listing_free(&subjects->entries);
	strlist_free(&subjects->present);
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
