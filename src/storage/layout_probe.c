/* Finds out which of the folders that a profile expects are there, and where they lead. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/config/names.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/layout.h"
#include "ccsync/storage/probe.h"
#include "ccsync/tree/query.h"

enum { LINKS_MAX = 1000, GROUPS_MAX = 256 };

/* Prints the user's groups, the quota command's path, and each variable named after it. */
static const char questions[] = "echo \"$(id -Gn)\"; echo \"$(command -v \"$1\")\"; shift; "
				"for name; do echo \"$name=$(printenv \"$name\")\"; done";

struct search {
	struct layout *survey;
	struct remote *remote;
	const char *wanted;
	struct strlist groups; /* the user's, less the personal one */
	struct layout candidates;
};

static bool find_site(struct site *site, const struct destination *destination, struct error *err)
{
	char *name = NULL;
	unsigned port = 0;

	if (destination->site != NULL)
		return site_load(site, destination->site, err);
	if (!site_for_host(site, names_bare_host(destination->ssh.host), err))
		return false;
	if (!site_is_generic(site))
		return true;
	site_free(site);

	const bool ok = remote_resolve(&destination->ssh, &name, &port, err) &&
		site_for_host(site, name, err);
	free(name);
	return ok;
}

static void add_variable_names(struct strlist *argv, const struct site *site)
{
	for (enum site_list list = SITE_GROUP_FOLDERS; list <= SITE_PURGE_LISTS; list++) {
		for (size_t i = 0; i < site->lists[list].count; i++) {
			const char *name = site->lists[list].items[i];

			if (*name++ != '$')
				continue;
			name += *name == '{';
			strlist_take(argv, xstrndup(name, strspn(name, SURVEY_VARIABLE_LETTERS)));
		}
	}
}

static void read_answers(struct search *search, char *text)
{
	char *groups = text_next_line(&text), *state = NULL;
	const char *command = text_next_line(&text);

	for (char *name = groups != NULL ? strtok_r(groups, " ", &state) : NULL;
		name != NULL && search->groups.count < GROUPS_MAX;
		name = strtok_r(NULL, " ", &state))
		if (strcmp(name, search->survey->user) != 0)
			strlist_add(&search->groups, name);
	search->survey->has_quota_command = command != NULL && command[0] != '\0';
	for (const char *line; (line = text_next_line(&text)) != NULL;)
		if (strstr(line, "=/") != NULL && strlen(line) < PATH_BYTES_MAX &&
			search->survey->variables.count < GROUPS_MAX)
			strlist_add(&search->survey->variables, line);
}

static bool ask_shell(struct search *search, struct error *err)
{
	const struct strlist *quota = &search->survey->site.lists[SITE_QUOTA_COMMAND];
	const char *const start[] = {
		"sh", "-c", questions, "sh", quota->count > 0 ? quota->items[0] : "", "PROJECT"};
	struct strlist argv = {0};
	struct process_result result = {0};

	for (size_t i = 0; i < COUNT_OF(start); i++)
		strlist_add(&argv, start[i]);
	add_variable_names(&argv, &search->survey->site);

	const bool ok = probe_run(search->remote, (const char *const *)argv.items, &result, err);
	if (ok)
		read_answers(search, buf_string(&result.out));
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
		search->survey->home = xstrdup(probe.resolved);
		layout_add(search->survey, AREA_HOME, probe.resolved, probe.resolved, false);
	}
	probe_free(&probe);
	return ok;
}

/* Adds the profile's paths that can be spelled out, tidied. */
static void expand_list(const struct layout *survey, enum site_list list, struct strlist *paths)
{
	for (size_t i = 0; i < survey->site.lists[list].count; i++) {
		bool whole = false;
		char *path = layout_expand(survey, survey->site.lists[list].items[i], &whole);
		char *tidy = path_tidy(path);

		if (whole && probe_tree_path(tidy) != NULL && !strlist_has(paths, tidy))
			strlist_add(paths, tidy);
		free(tidy);
		free(path);
	}
}

/* Anybody may have a ~/projects of their own, so a name in it does not make a group. */
static bool is_group(const struct search *search, const struct entry *entry)
{
	const char *name = path_name(entry->path);

	return (entry->followed && strlist_has(&search->groups, name)) ||
		(search->wanted != NULL && strcmp(search->wanted, name) == 0) ||
		site_matches(&search->survey->site, SITE_GROUP_NAMES, name);
}

static void propose_links(struct search *search, const struct listing *links, enum layout_area area,
	const struct strlist *folders)
{
	for (size_t i = 0; i < folders->count; i++) {
		for (size_t j = 0; j < links->count; j++) {
			const struct entry *entry = &links->items[j];
			const char *name = path_below(entry->path, folders->items[i] + 1);

			if (name == NULL || name[0] == '\0' || entry->stamp.type != ENTRY_FOLDER ||
				!(area == AREA_GROUP ? is_group(search, entry) : entry->followed))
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
		if (path_below(folders->items[i], search->survey->home) != NULL) {
			strlist_add(listed, folders->items[i] + 1);
			continue;
		}
		for (size_t j = 0; area == AREA_GROUP && j < search->groups.count; j++) {
			char *path = path_join(folders->items[i], search->groups.items[j]);

			layout_add(&search->candidates, area, path, "", false);
			free(path);
		}
	}
}

static bool propose_from_folders(
	struct search *search, enum layout_area area, enum site_list list, struct error *err)
{
	struct strlist folders = {0}, listed = {0};
	struct listing links = {0};
	struct tree *tree = NULL;

	expand_list(search->survey, list, &folders);
	add_folders_to_list(search, area, &folders, &listed);

	const struct scan scan = {.folders = (const char *const *)listed.items,
		.folder_count = listed.count,
		.depth = 1,
		.limit = LINKS_MAX};
	const bool ok =
		probe_tree(search->remote, &tree, err) && tree_list(tree, &scan, &links, err);

	propose_links(search, &links, area, &folders);
	tree_free(tree);
	listing_free(&links);
	strlist_free(&listed);
	strlist_free(&folders);
	return ok;
}

static void propose_paths(
	struct search *search, enum layout_area area, enum site_list list, bool shared)
{
	struct strlist paths = {0};

	expand_list(search->survey, list, &paths);
	for (size_t i = 0; i < paths.count; i++)
		layout_add(&search->candidates, area, paths.items[i], "", shared);
	strlist_free(&paths);
}

static bool is_named_by_variable(const struct layout *survey, const char *path)
{
	for (size_t i = 0; i < survey->variables.count; i++)
		if (strcmp(strchr(survey->variables.items[i], '=') + 1, path) == 0)
			return true;
	return false;
}

/* Of two ways to one folder, the one from the home folder is what the site's pages teach. */
static bool merge(struct layout *survey, const struct area_root *mark, const char *resolved)
{
	for (size_t i = 0; i < survey->landmarks.count; i++) {
		struct area_root *known = &survey->landmarks.items[i];

		if (strcmp(known->resolved, resolved) != 0)
			continue;
		if (known->area == mark->area && path_below(known->path, survey->home) == NULL &&
			path_below(mark->path, survey->home) != NULL) {
			free(known->path);
			known->path = xstrdup(mark->path);
		}
		return true;
	}
	return false;
}

/* A folder in the home or in a group's space is not scratch, whatever it or a link is called. */
static bool is_misnamed(
	const struct layout *survey, const struct area_root *mark, const char *resolved)
{
	const enum layout_area around = layout_area(survey, resolved);
	const bool in_home = around == AREA_HOME && strcmp(survey->home, "/") != 0;

	return mark->area != AREA_GROUP && (in_home || around == AREA_GROUP) &&
		!is_named_by_variable(survey, mark->path);
}

static void admit(struct layout *survey, const struct area_root *mark, const char *resolved)
{
	/* Some transfer nodes start sessions in scratch, which then looks like the home folder. */
	if (mark->area == AREA_SCRATCH && strcmp(mark->path, survey->home) == 0)
		survey->landmarks.items[0].area = AREA_SCRATCH;
	else if (!is_misnamed(survey, mark, resolved) &&
		(mark->shared || path_below(survey->home, resolved) == NULL) &&
		!merge(survey, mark, resolved))
		layout_add(survey, mark->area, mark->path, resolved, mark->shared);
}

static bool resolve_candidates(struct search *search, struct error *err)
{
	const struct area_root *marks = search->candidates.landmarks.items;
	const size_t count = search->candidates.landmarks.count;
	struct place *places = xcalloc(count, sizeof(*places));
	struct tree *tree = NULL;

	for (size_t i = 0; i < count; i++)
		places[i].path = marks[i].path;

	const bool ok =
		probe_tree(search->remote, &tree, err) && tree_locate(tree, places, count, err);
	for (size_t i = 0; i < count; i++) {
		if (ok && places[i].fault == FAULT_NONE &&
			probe_tree_path(places[i].resolved) != NULL)
			admit(search->survey, &marks[i], places[i].resolved);
		free(places[i].resolved);
	}
	tree_free(tree);
	free(places);
	return ok;
}

static bool explore(struct search *search, struct error *err)
{
	if (!find_home(search, err) || !ask_shell(search, err) ||
		!propose_from_folders(search, AREA_GROUP, SITE_GROUP_FOLDERS, err) ||
		!propose_from_folders(search, AREA_NEARLINE, SITE_NEARLINE, err))
		return false;
	propose_paths(search, AREA_SCRATCH, SITE_SCRATCH, false);
	propose_paths(search, AREA_SCRATCH, SITE_SCRATCH_DISKS, true);
	propose_paths(search, AREA_NEARLINE, SITE_NEARLINE_DISKS, true);
	return resolve_candidates(search, err);
}

bool layout_take(
	struct layout *survey, const struct storage *storage, const char *group, struct error *err)
{
	struct search search = {.survey = survey, .remote = storage->remote, .wanted = group};

	*survey = (struct layout){
		.user = xstrdup(remote_user(storage->remote)), .taken = clock_wall_seconds()};

	const bool ok =
		find_site(&survey->site, storage->destination, err) && explore(&search, err);
	if (ok)
		layout_keep(survey, storage->destination);
	else
		layout_free(survey);
	layout_free(&search.candidates);
	strlist_free(&search.groups);
	return ok;
}
