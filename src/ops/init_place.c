/* The cluster's side of init: choosing the destination, and saying what is unusual about it. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/config/names.h"
#include "ccsync/ops/init.h"
#include "ccsync/storage/advice.h"
#include "ccsync/tree/query.h"

enum { USER_FOLDER_MODE = 02700 };

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static const struct area_root *find_group(const struct layout *survey, const char *name)
{
	for (size_t i = 0; i < survey->landmarks.count; i++) {
		const struct area_root *mark = &survey->landmarks.items[i];

		if (mark->area == AREA_GROUP && strcmp(path_name(mark->path), name) == 0)
			return mark;
	}
	return NULL;
}

static void list_groups(const struct layout *survey, struct strlist *names)
{
	for (size_t i = 0; i < survey->landmarks.count; i++) {
		const struct area_root *mark = &survey->landmarks.items[i];

		if (mark->area == AREA_GROUP && !strlist_has(names, path_name(mark->path)))
			strlist_add(names, path_name(mark->path));
	}
	array_sort((void *)names->items, names->count, sizeof(*names->items), compare_names);
}

static bool no_such_group(const struct setup *setup, const char *name, const struct strlist *groups,
	struct error *err)
{
	const char *note = setup->seen.survey.site.setup_note;

	(void)error_set(err, ERROR_USAGE, NULL, "%s has no folder for the group %s",
		setup->destination.name, name);
	if (groups->count > 0)
		return names_suggest(name, (const char *const *)groups->items, groups->count, err);
	return error_hint(err, "%s; or leave out --group to use your home folder",
		note != NULL ? note : "a new group's links can take some hours to appear");
}

static bool ask_group(const struct setup *setup, const struct setup_request *request,
	const struct strlist *groups, size_t *chosen, struct error *err)
{
	if (request->ask_group != NULL && request->ask_group(groups, chosen))
		return true;

	char *all = strlist_join(groups, ", ");
	(void)error_set(err, ERROR_USAGE, "choose one with --group",
		"you have several groups on %s, each with its own quota: %s",
		setup->destination.name, all);
	free(all);
	return false;
}

/* `*group` is NULL if there is none. */
static bool choose_group(const struct setup *setup, const struct setup_request *request,
	const struct area_root **group, struct error *err)
{
	const struct layout *survey = &setup->seen.survey;
	struct strlist groups = {0};
	size_t chosen = 0;
	bool ok = true;

	list_groups(survey, &groups);
	if (request->group != NULL) {
		*group = find_group(survey, request->group);
		ok = *group != NULL || no_such_group(setup, request->group, &groups, err);
	} else if (groups.count > 0) {
		ok = groups.count == 1 || ask_group(setup, request, &groups, &chosen, err);
		*group = find_group(survey, groups.items[chosen]);
	} else if (survey->site.setup_note != NULL) {
		log_note("no group folder was found; %s", survey->site.setup_note);
	}
	strlist_free(&groups);
	return ok;
}

static bool create_user_folder(struct remote *remote, const struct area_root *group,
	const char *user, const struct entry *parent, struct error *err)
{
	struct change steps[] = {{.kind = CHANGE_MKDIR}, {.kind = CHANGE_ATTRS}};
	/* Without setgid above it, the folder starts in the user's personal group. */
	struct changes changes = {
		.items = steps, .count = (parent->stamp.mode & S_ISGID) != 0 ? 1 : 2};
	struct tree *tree = NULL;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		steps[i].path = user;
		steps[i].expect.type = ENTRY_UNKNOWN;
		steps[i].mode_rule = MODE_EXACT;
		steps[i].mode = USER_FOLDER_MODE;
	}
	steps[1].set_group = true;
	steps[1].gid = parent->gid;

	const bool ok =
		remote_tree(remote, group->path, &tree, err) && tree_change(tree, &changes, err);
	tree_free(tree);
	return ok;
}

static bool ensure_user_folder(const struct setup *setup, struct remote *remote,
	const struct area_root *group, struct error *err)
{
	const struct layout *survey = &setup->seen.survey;
	char *folder = path_join(group->path, survey->user), *shown = layout_show(survey, folder);
	const char *const paths[] = {group->path, folder};
	struct entry found[COUNT_OF(paths)];
	bool ok = probe_stat(remote, paths, COUNT_OF(paths), found, err);

	if (ok && found[1].stamp.type != ENTRY_FOLDER) {
		ok = create_user_folder(remote, group, survey->user, &found[0], err);
		if (ok)
			log_note("made your folder in the group, %s", shown);
	}
	free(shown);
	free(folder);
	return ok;
}

static bool default_path(const struct setup *setup, const struct setup_request *request,
	const struct area_root **group, char **path, struct error *err)
{
	const struct layout *survey = &setup->seen.survey;
	const char *name = request->name != NULL ? request->name : path_name(setup->root);

	if (!names_check_folder("--name", name, err) || !choose_group(setup, request, group, err) ||
		(*group != NULL && !names_check_folder("--name", survey->user, err)))
		return false;

	char *whole = *group != NULL ? xasprintf("%s/%s/%s", (*group)->path, survey->user, name)
				     : path_join(survey->home, name);
	char *written = layout_show(survey, whole);
	const bool ok = names_parse_path(written, path, err);

	free(written);
	free(whole);
	return ok;
}

static bool given_path(struct remote *remote, const char *given, char **path, struct error *err)
{
	char *meant = NULL;
	const bool ok = probe_restore_tilde(remote, given, &meant, err) &&
		names_parse_path(meant, path, err);

	free(meant);
	return ok;
}

static void note_missing_parent(const struct path_info *seen)
{
	const char *missing = path_below(seen->probe.resolved, seen->probe.there.resolved);

	if (missing != NULL && strchr(missing, '/') != NULL)
		log_note("there is no %.*s in %s yet; the first push makes it",
			(int)strcspn(missing, "/"), missing, seen->probe.there.resolved);
}

static void advise(const struct setup *setup)
{
	const struct path_info *seen = &setup->seen;
	const struct site *site = &seen->survey.site;
	char *obstacle = advice_job_obstacle(site, seen->area);

	if (seen->area == AREA_SCRATCH) {
		char *subject = xasprintf("%s is on", seen->shown);

		advice_tell_scratch(site, subject);
		free(subject);
	}
	if (obstacle != NULL) {
		char *remedy = advice_job_remedy(&seen->survey, &setup->destination);

		log_warning("%s; %s", obstacle, remedy);
		free(remedy);
	}
	free(obstacle);
}

static void take_path(struct destination *destination, char *path, bool exists)
{
	if (exists && strcmp(destination->path, path) != 0)
		log_note("the destination exists already; push leaves alone what it did not put "
			 "there");
	if (destination->path[0] != '\0' && strcmp(destination->path, path) != 0) {
		char *before = names_show_path(destination->path);

		log_note("%s was %s; what is there stays", destination->name, before);
		free(before);
	}
	free(destination->path);
	destination->path = path;
}

bool setup_place(struct setup *setup, const struct setup_request *request,
	const struct storage *storage, struct error *err)
{
	struct path_info *seen = &setup->seen;
	const struct area_root *group = NULL;
	char *path = NULL;

	if (!layout_take(&seen->survey, storage, request->group, err))
		return false;
	if (request->path != NULL && !given_path(storage->remote, request->path, &path, err))
		return false;
	if (path == NULL &&
		(setup->destination.path[0] == '\0' || request->group != NULL ||
			request->name != NULL) &&
		!default_path(setup, request, &group, &path, err))
		return false;

	const bool ok =
		path_info_get(seen, storage, path != NULL ? path : setup->destination.path, err) &&
		advice_check_destination(&seen->survey, seen->shown, seen->probe.resolved, err) &&
		path_info_check_folder(seen, storage->remote, err) &&
		(group == NULL || ensure_user_folder(setup, storage->remote, group, err));
	if (!ok) {
		free(path);
		return false;
	}
	if (path != NULL)
		take_path(&setup->destination, path, seen->probe.exists);
	if (seen->locked)
		log_warning("it seems that you cannot write in %s: check the path",
			seen->probe.there.resolved);
	else if (request->path != NULL)
		note_missing_parent(seen);
	advise(setup);
	return true;
}
