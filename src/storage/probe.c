/* The requests that the storage checks make of a cluster. */
#include "ccsync/storage/probe.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/os/userdirs.h"

/* Paths and the folders above them, each once: most paths share most of theirs. */
struct path_set {
	struct strlist paths;
	struct map numbers;
};

static void add_with_parents(struct path_set *all, const char *path)
{
	for (char *part = xstrdup(path);; part = path_parent(part)) {
		if (map_get(&all->numbers, part, strlen(part), NULL)) {
			free(part);
			return;
		}
		map_put(&all->numbers, part, strlen(part), all->paths.count);
		strlist_take(&all->paths, part);
	}
}

/* The deepest part of the path that exists, or NULL. */
static const struct tree_place *nearest(
	const struct path_set *all, const struct tree_place *places, const char *path)
{
	char *part = xstrdup(path);
	const struct tree_place *found = NULL;

	for (size_t at = 0; map_get(&all->numbers, part, strlen(part), &at);) {
		if (places[at].fault == FAULT_NONE && places[at].resolved != NULL)
			found = &places[at];
		if (found != NULL || !path_to_parent(part))
			break;
	}
	free(part);
	return found;
}

static void fill(struct probe *probe, const char *path, const struct tree_place *place)
{
	if (place == NULL) {
		*probe =
			(struct probe){.resolved = path_tidy(path), .there.resolved = xstrdup("/")};
		return;
	}

	const char *rest = path + strlen(place->path);
	char *whole = path_join(place->resolved, rest + strspn(rest, "/"));

	*probe = (struct probe){
		.resolved = path_tidy(whole), .there = *place, .exists = rest[0] == '\0'};
	probe->there.path = NULL;
	probe->there.resolved = xstrdup(place->resolved);
	free(whole);
}

bool probe_paths(struct remote *remote, const char *const *paths, size_t count,
	struct probe *probes, struct error *err)
{
	struct path_set all = {0};
	struct tree *tree = NULL;

	for (size_t i = 0; i < count; i++)
		add_with_parents(&all, paths[i]);

	struct tree_place *places = xcalloc(all.paths.count, sizeof(*places));
	for (size_t i = 0; i < all.paths.count; i++)
		places[i].path = all.paths.items[i];

	const bool ok = remote_tree(remote, "", &tree, err) &&
		tree_locate(tree, places, all.paths.count, err);
	for (size_t i = 0; ok && i < count; i++)
		fill(&probes[i], paths[i], nearest(&all, places, paths[i]));
	for (size_t i = 0; i < all.paths.count; i++)
		free(places[i].resolved);
	free(places);
	tree_free(tree);
	map_free(&all.numbers);
	strlist_free(&all.paths);
	return ok;
}

void probe_free(struct probe *probe)
{
	free(probe->resolved);
	free(probe->there.resolved);
	*probe = (struct probe){0};
}

bool probe_restore_tilde(struct remote *remote, const char *typed, char **meant, struct error *err)
{
	const char *home = userdirs_home(), *rest = path_below(typed, home);
	struct probe probe = {0};

	if (rest != NULL && !probe_paths(remote, &home, 1, &probe, err))
		return false;
	*meant = rest == NULL || probe.exists ? xstrdup(typed) : path_join("~", rest);
	probe_free(&probe);
	return true;
}

bool probe_tree(struct remote *remote, struct tree **tree, struct error *err)
{
	if (!remote_tree(remote, "/", tree, err))
		return false;
	(*tree)->follow_all = true;
	return true;
}

const char *probe_tree_path(const char *absolute)
{
	return absolute[0] == '/' && path_is_safe(absolute + 1) ? absolute + 1 : NULL;
}

bool probe_stat(struct remote *remote, const char *const *paths, size_t count,
	struct listing_entry *entries, struct error *err)
{
	struct listing listing = {0};
	struct tree *tree = NULL;

	for (size_t i = 0; i < count; i++)
		if (probe_tree_path(paths[i]) != NULL)
			(void)listing_add_path(&listing, probe_tree_path(paths[i]));
	listing_sort(&listing);

	const bool ok = probe_tree(remote, &tree, err) && tree_stat(tree, &listing, err);
	for (size_t i = 0; ok && i < count; i++) {
		const char *path = probe_tree_path(paths[i]);

		entries[i] =
			path != NULL ? *listing_find(&listing, path) : (struct listing_entry){0};
		entries[i].path = entries[i].link = NULL;
	}
	tree_free(tree);
	listing_free(&listing);
	return ok;
}

bool probe_run(struct remote *remote, const char *const *argv, struct process_result *result,
	struct error *err)
{
	const struct process_spec spec = {.argv = argv};
	enum remote_access access = REMOTE_ACCESS_SFTP;

	if (!remote_access(remote, &access, err))
		return false;
	if (access == REMOTE_ACCESS_SHELL) {
		if (remote_run(remote, &spec, NULL, result, err))
			return true;
		if (err->kind == ERROR_DISCONNECTED)
			return false;
		log_verbose("%s", err->message);
	}
	process_result_free(result);
	result->status = PROBE_NOT_FOUND;
	return true;
}
