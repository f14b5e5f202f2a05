/* Finds out which of the folders that the site's profile expects are there, and where they lead. */
#include "ccsync/storage/layout_detect.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/probe.h"
#include "ccsync/tree/query.h"

enum { LINKS_MAX = 1000, GROUPS_MAX = 256 };

/* Prints the user's groups, the quota command's path, and each variable named after it. */
static const char query_script[] = "echo \"$(id -Gn)\"; echo \"$(command -v \"$1\")\"; shift; "
				   "for name; do echo \"$name=$(printenv \"$name\")\"; done";

struct search {
	struct layout *layout;
	struct remote *remote;
	const char *wanted;    /* a group that the user named, or NULL */
	struct strlist groups; /* the user's, less the personal one */
	struct layout candidates;
};

static void add_variable_names(struct strlist *argv, const struct site *site)
{
	for (enum site_list list = SITE_GROUP_FOLDERS; list <= SITE_PURGE_LISTS; list++) {
		for (size_t i = 0; i < site->lists[list].count; i++) {
			const char *name = site->lists[list].items[i];

			if (*name++ != '$')
				continue;
			name += *name == '{';
			strlist_take(argv, xstrndup(name, strspn(name, LAYOUT_VARIABLE_LETTERS)));
		}
	}
}

static void parse_shell_output(struct search *search, char *text)
{
	char *groups = text_next_line(&text), *state = NULL;
	const char *command = text_next_line(&text);

	for (char *name = groups != NULL ? strtok_r(groups, " ", &state) : NULL;
		name != NULL && search->groups.count < GROUPS_MAX;
		name = strtok_r(NULL, " ", &state))
		if (strcmp(name, search->layout->user) != 0)
			strlist_add(&search->groups, name);
	search->layout->has_quota_command = command != NULL && command[0] != '\0';
	for (const char *line; (line = text_next_line(&text)) != NULL;)
		if (strstr(line, "=/") != NULL && strlen(line) < PATH_BYTES_MAX &&
			search->layout->variables.count < GROUPS_MAX)
			strlist_add(&search->layout->variables, line);
}

static bool query_shell(struct search *search, struct error *err)
{
	const struct strlist *quota = &search->layout->site.lists[SITE_QUOTA_COMMAND];
	const char *const start[] = {
		"sh", "-c", query_script, "sh", quota->count > 0 ? quota->items[0] : "", "PROJECT"};
	struct strlist argv = {0};
	struct process_result result = {0};

	for (size_t i = 0; i < COUNT_OF(start); i++)
		strlist_add(&argv, start[i]);
	add_variable_names(&argv, &search->layout->site);

	const bool ok = probe_run(search->remote, (const char *const *)argv.items, &result, err);
	if (ok)
		parse_shell_output(search, buf_string(&result.out));
	if (search->wanted != NULL)
		strlist_add(&search->groups, search->wanted);
	process_result_free(&result);
	strlist_free(&argv);
	return ok;
}

static bool find_home(struct search *search, struct error *err)
{
	static const char *const home[] = {""};
	struct probe probe = {0};
	const bool ok = probe_paths(search->remote, home, 1, &probe, err) &&
		((probe.exists && probe_tree_path(probe.resolved) != NULL) ||
			error_set(err, ERROR_FAILED, "a new account's folders can take some hours",
				"cannot find your home folder on %s",
				remote_label(search->remote)));

	if (ok) {
		search->layout->home = xstrdup(probe.resolved);
		layout_add(search->layout, LAYOUT_HOME, probe.resolved, probe.resolved, false);
	}
	probe_free(&probe);
	return ok;
}

/* Adds the profile's paths that can be spelled out, tidied. */
static void expand_list(const struct layout *layout, enum site_list list, struct strlist *paths)
{
	for (size_t i = 0; i < layout->site.lists[list].count; i++) {
		bool whole = false;
		char *path = layout_expand(layout, layout->site.lists[list].items[i], &whole);
		char *tidy = path_tidy(path);

		if (whole && probe_tree_path(tidy) != NULL && !strlist_has(paths, tidy))
			strlist_add(paths, tidy);
		free(tidy);
		free(path);
	}
}

/* Anybody may have a ~/projects of their own, so a name in it does not make a group. */
static bool is_group(const struct search *search, const struct listing_entry *entry)
{
	const char *name = path_name(entry->path);

	return (entry->followed && strlist_has(&search->groups, name)) ||
		(search->wanted != NULL && strcmp(search->wanted, name) == 0) ||
		site_matches(&search->layout->site, SITE_GROUP_NAMES, name);
}

static void add_link_candidates(struct search *search, const struct listing *links,
	enum layout_area area, const struct strlist *folders)
{
	for (size_t i = 0; i < folders->count; i++) {
		for (size_t j = 0; j < links->count; j++) {
			const struct listing_entry *entry = &links->items[j];
			const char *name = path_below(entry->path, folders->items[i] + 1);

			if (name == NULL || name[0] == '\0' || entry->stamp.type != STAMP_FOLDER ||
				!(area == LAYOUT_GROUP ? is_group(search, entry) : entry->followed))
				continue;

			char *path = path_join(folders->items[i], name);
			layout_add(&search->candidates, area, path, "", false);
			free(path);
		}
	}
}

/* A folder outside the home holds every group of the cluster: only the user's are tried. */
static void add_folders_to_list(struct search *search, enum layout_area area,
	const struct strlist *folders, struct strlist *listed)
{
	for (size_t i = 0; i < folders->count; i++) {
		if (path_below(folders->items[i], search->layout->home) != NULL) {
			strlist_add(listed, folders->items[i] + 1);
			continue;
		}
		for (size_t j = 0; area == LAYOUT_GROUP && j < search->groups.count; j++) {
			char *path = path_join(folders->items[i], search->groups.items[j]);

			layout_add(&search->candidates, area, path, "", false);
			free(path);
		}
	}
}

static bool add_folder_candidates(
	struct search *search, enum layout_area area, enum site_list list, struct error *err)
{
	struct strlist folders = {0}, listed = {0};
	struct listing links = {0};
	struct tree *tree = NULL;

	expand_list(search->layout, list, &folders);
	add_folders_to_list(search, area, &folders, &listed);

	const struct tree_scan scan = {.folders = (const char *const *)listed.items,
		.folder_count = listed.count,
		.depth = 1,
		.limit = LINKS_MAX};
	const bool ok =
		probe_tree(search->remote, &tree, err) && tree_list(tree, &scan, &links, err);

	add_link_candidates(search, &links, area, &folders);
	tree_free(tree);
	listing_free(&links);
	strlist_free(&listed);
	strlist_free(&folders);
	return ok;
}

static void add_path_candidates(
	struct search *search, enum layout_area area, enum site_list list, bool shared)
{
	struct strlist paths = {0};

	expand_list(search->layout, list, &paths);
	for (size_t i = 0; i < paths.count; i++)
		layout_add(&search->candidates, area, paths.items[i], "", shared);
	strlist_free(&paths);
}

static bool is_named_by_variable(const struct layout *layout, const char *path)
{
	for (size_t i = 0; i < layout->variables.count; i++)
		if (strcmp(strchr(layout->variables.items[i], '=') + 1, path) == 0)
			return true;
	return false;
}

/* Of two paths to one folder, keeps the one in the home folder, which sites document. */
static bool merge(struct layout *layout, const struct layout_root *root, const char *resolved)
{
	for (size_t i = 0; i < layout->roots.count; i++) {
		struct layout_root *known = &layout->roots.items[i];

		if (strcmp(known->resolved, resolved) != 0)
			continue;
		if (known->area == root->area && path_below(known->path, layout->home) == NULL &&
			path_below(root->path, layout->home) != NULL) {
			free(known->path);
			known->path = xstrdup(root->path);
		}
		return true;
	}
	return false;
}

/* A folder in the home or in a group's space is not scratch, whatever it or a link is called. */
static bool is_misnamed(
	const struct layout *layout, const struct layout_root *root, const char *resolved)
{
	const enum layout_area around = layout_area(layout, resolved);
	const bool in_home = around == LAYOUT_HOME && strcmp(layout->home, "/") != 0;

	return root->area != LAYOUT_GROUP && (in_home || around == LAYOUT_GROUP) &&
		!is_named_by_variable(layout, root->path);
}

static void accept_candidate(
	struct layout *layout, const struct layout_root *root, const char *resolved)
{
	/* Some transfer nodes start sessions in scratch, which then looks like the home folder. */
	if (root->area == LAYOUT_SCRATCH && strcmp(root->path, layout->home) == 0)
		layout->roots.items[0].area = LAYOUT_SCRATCH;
	else if (!is_misnamed(layout, root, resolved) &&
		(root->shared || path_below(layout->home, resolved) == NULL) &&
		!merge(layout, root, resolved))
		layout_add(layout, root->area, root->path, resolved, root->shared);
}

static bool resolve_candidates(struct search *search, struct error *err)
{
	const struct layout_root *candidates = search->candidates.roots.items;
	const size_t count = search->candidates.roots.count;
	struct tree_place *places = xcalloc(count, sizeof(*places));
	struct tree *tree = NULL;

	for (size_t i = 0; i < count; i++)
		places[i].path = candidates[i].path;

	const bool ok =
		probe_tree(search->remote, &tree, err) && tree_locate(tree, places, count, err);
	for (size_t i = 0; i < count; i++) {
		if (ok && places[i].fault == FAULT_NONE &&
			probe_tree_path(places[i].resolved) != NULL)
			accept_candidate(search->layout, &candidates[i], places[i].resolved);
		free(places[i].resolved);
	}
	tree_free(tree);
	free(places);
	return ok;
}

static bool find_roots(struct search *search, struct error *err)
{
	if (!find_home(search, err) || !query_shell(search, err) ||
		!add_folder_candidates(search, LAYOUT_GROUP, SITE_GROUP_FOLDERS, err) ||
		!add_folder_candidates(search, LAYOUT_NEARLINE, SITE_NEARLINE, err))
		return false;
	add_path_candidates(search, LAYOUT_SCRATCH, SITE_SCRATCH, false);
	add_path_candidates(search, LAYOUT_SCRATCH, SITE_SCRATCH_DISKS, true);
	add_path_candidates(search, LAYOUT_NEARLINE, SITE_NEARLINE_DISKS, true);
	return resolve_candidates(search, err);
}

bool layout_detect(struct layout *layout, const struct storage_context *storage, const char *group,
	struct error *err)
{
	struct search search = {.layout = layout, .remote = storage->remote, .wanted = group};

	*layout = (struct layout){
		.user = xstrdup(remote_user(storage->remote)), .checked_at = clock_wall_seconds()};

	const bool ok = destination_site(storage->destination, &layout->site, err) &&
		find_roots(&search, err);
	if (ok)
		layout_save(layout, storage->destination);
	else
		layout_free(layout);
	layout_free(&search.candidates);
	strlist_free(&search.groups);
	return ok;
}

bool layout_detect_cached(
	struct layout *layout, const struct storage_context *storage, struct error *err)
{
	char *file = layout_file(storage->destination);

	layout_load(layout, file);
	free(file);
	if (layout->home != NULL && clock_within_a_day(layout->checked_at))
		return true;
	layout_free(layout);
	return layout_detect(layout, storage, NULL, err);
}

/* The folder that holds the destination, resolved as far as the layout knows its links. */
static char *destination_parent(const struct layout *layout, const struct destination *destination)
{
	char *whole = path_from_tidy(layout->home, destination->path), *parent = NULL;

	(void)path_to_parent(whole);
	for (size_t i = layout->roots.count; parent == NULL && i-- > 0;) {
		const char *below = path_below(whole, layout->roots.items[i].path);

		if (below != NULL)
			parent = path_join(layout->roots.items[i].resolved, below);
	}
	if (parent == NULL)
		return whole;
	free(whole);
	return parent;
}

bool layout_detect_protected(
	const struct storage_context *storage, struct strlist *folders, struct error *err)
{
	struct layout layout = {0};
	const bool ok = layout_detect_cached(&layout, storage, err);

	for (size_t i = 0; i < layout.roots.count; i++) {
		const struct layout_root *root = &layout.roots.items[i];
		char *link = xstrdup(root->path);

		strlist_add(folders, root->resolved);
		for (; strlen(link) > 1 && !strlist_has(folders, link); (void)path_to_parent(link))
			strlist_add(folders, link);
		free(link);
		if (root->shared || root->area == LAYOUT_GROUP || root->area == LAYOUT_NEARLINE)
			strlist_take(folders, path_join(root->resolved, layout.user));
	}
	if (ok && storage->destination->path[0] != '\0')
		strlist_take(folders, destination_parent(&layout, storage->destination));
	layout_free(&layout);
	return ok;
}
