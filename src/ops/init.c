/* Finds the project, then the remote and its host, then the destination, and saves the settings. */
#include "ccsync/ops/init.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/config/git_clean.h"
#include "ccsync/config/names.h"
#include "ccsync/config/settings.h"
#include "ccsync/config/trust.h"
#include "ccsync/files/location.h"
#include "ccsync/files/variables.h"
#include "ccsync/os/file.h"
#include "ccsync/os/userdirs.h"
#include "ccsync/storage/destination_cache.h"
#include "ccsync/storage/group_folder.h"
#include "ccsync/storage/job_rules.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/storage/scratch_warning.h"
#include "ccsync/storage/write_check.h"

#define HOOKS TREE_STATE "/hooks"

static const char new_settings[] = "# This project's settings; `ccsync init` adds remotes.\n"
				   "version = 1\n";

static bool check_not_home(const char *root, struct error *err)
{
	char *home = realpath(userdirs_home(), NULL);
	const bool holds_home = path_below(home != NULL ? home : "/", root) != NULL;

	free(home);
	return !holds_home ||
		error_set(err, ERROR_USAGE, "change to the project's own folder first",
			"%s cannot be a project: it is your whole home folder, or above it", root);
}

static bool holds(const char *root, const char *name)
{
	char *path = path_join(root, name);
	struct stat st;
	const bool found = lstat(path, &st) == 0;

	free(path);
	return found;
}

/* Cuts `folder` to the top of the nearest repository that lies below `root`, if there is one. */
static bool find_inner_repository(char *folder, const char *root)
{
	while (strcmp(folder, root) != 0 && !holds(folder, ".git"))
		(void)path_to_parent(folder);
	return strcmp(folder, root) != 0;
}

/*
 * The project around the current folder, or else that folder. With `may_be_new`, a repository
 * inside a project is one of its own.
 */
static bool find_root(char **root, bool may_be_new, struct error *err)
{
	char *outer = NULL;

	if (!project_find(&outer, root, err))
		return false;
	if (outer != NULL && strcmp(outer, *root) != 0) {
		if (may_be_new && find_inner_repository(*root, outer)) {
			log_note("the repository %s becomes a project of its own, and the project "
				 "in %s stays as it is",
				*root, outer);
		} else {
			log_note("this folder is part of the project in %s", outer);
			(*root)[strlen(outer)] = '\0';
		}
	}
	free(outer);
	return check_not_home(*root, err);
}

/* Adding a remote must not enable somebody else's settings and hooks without showing them. */
static bool check_trust(struct project *project, struct error *err)
{
	return trust_find(project->root, &project->checkout, err) &&
		(project->checkout != NULL ||
			!(holds(project->root, SETTINGS_FILE) || holds(project->root, HOOKS)) ||
			trust_refuse(project->root, err));
}

static bool check_request(const struct init_request *request, struct error *err)
{
	if (request->path != NULL && (request->group != NULL || request->name != NULL))
		return error_set(err, ERROR_USAGE, "give --dest alone, or leave it out",
			"--dest is the whole destination, so --group and --name cannot go with it");
	return names_check_host(request->host, err) &&
		(request->remote == NULL || names_check_remote(request->remote, err)) &&
		(request->group == NULL || names_check_folder("--group", request->group, err)) &&
		(request->name == NULL || names_check_folder("--name", request->name, err)) &&
		(request->site == NULL || site_check_name(request->site, err));
}

/* A short name may be the user's alias for a host that is still in service. */
static bool check_not_retired(const struct destination *destination, struct error *err)
{
	const char *host = destination->ssh.host, *bare = names_bare_host(host);
	struct site next = {0};
	char *name = NULL;
	unsigned port = 0;
	bool ok = site_successor(&next, bare, err);

	if (ok && (site_is_generic(&next) || strchr(bare, '.') == NULL)) {
		site_free(&next);
		ok = remote_resolve(&destination->ssh, &name, &port, err) &&
			site_successor(&next, name, err);
	}
	if (ok && !site_is_generic(&next)) {
		(void)error_set(err, ERROR_USAGE, NULL, "%s has been retired; its successor is %s",
			bare, next.title);
		ok = error_hint(err,
			"run `ccsync init %.*s%s`, or add `--site generic` to try anyway",
			(int)(bare - host), host, next.name);
	}
	free(name);
	site_free(&next);
	return ok;
}

/* HOST may be the name of a remote that the settings have. */
static const struct inifile_item *known_host(const struct project *project, const char *name)
{
	const struct inifile_item *own =
		settings_find(project->settings, SETTINGS_PROJECT, name, "host");

	return own != NULL ? own : settings_find(project->settings, SETTINGS_USER, name, "host");
}

static bool choose_name(const struct project *project, const struct init_request *request,
	char **name, struct error *err)
{
	const struct inifile_item *known = known_host(project, request->host);
	struct site site = {0};

	if (request->remote != NULL || known != NULL) {
		*name = xstrdup(request->remote != NULL ? request->remote : known->section);
		return true;
	}
	if (!site_for_host(&site, names_bare_host(request->host), err))
		return false;
	*name = names_remote_for(request->host, site_is_generic(&site) ? NULL : site.name);
	site_free(&site);
	return true;
}

/* The old destination goes with the old host, and so would a port or a site that was set for it. */
static bool replace_host(struct destination *destination, const struct project *project,
	const struct init_request *request, const char *before, struct error *err)
{
	const char *name = destination->name;
	const bool has_own_keys =
		strcmp(names_bare_host(before), names_bare_host(destination->ssh.host)) != 0 &&
		(settings_find(project->settings, SETTINGS_PROJECT, name, "port") != NULL ||
			settings_find(project->settings, SETTINGS_PROJECT, name, "site") != NULL);

	destination->path[0] = '\0';
	if (request->remote != NULL && !has_own_keys)
		return true;
	(void)error_set(
		err, ERROR_USAGE, NULL, "this project's remote %s is already %s", name, before);
	if (has_own_keys)
		return error_hint(err,
			"add another with `--as NAME`, or remove [remote %s] from " SETTINGS_FILE,
			name);
	return error_hint(
		err, "add another with `--as NAME`, or replace that one with `--as %s`", name);
}

static bool set_host(struct destination *destination, const struct project *project,
	const struct init_request *request, struct error *err)
{
	const struct inifile_item *known = known_host(project, request->host);
	const char *before = destination->path[0] != '\0' ? destination->ssh.host : NULL;

	destination_set_host(destination, known != NULL ? known->value : request->host);
	if (request->site != NULL)
		destination_set_site(destination, request->site);
	if ((destination->site == NULL && !check_not_retired(destination, err)) ||
		!destination_complete(destination, err))
		return false;
	return before == NULL || strcmp(before, destination->ssh.host) == 0 ||
		replace_host(destination, project, request, before, err);
}

static bool no_such_group(const struct init_report *report, const char *name,
	const struct strlist *groups, struct error *err)
{
	const char *note = report->info.layout.site.setup_note;

	(void)error_set(err, ERROR_USAGE, NULL, "%s has no folder for the group %s",
		report->destination.name, name);
	if (groups->count > 0)
		return names_suggest(name, (const char *const *)groups->items, groups->count, err);
	return error_hint(err, "%s; or leave out --group to use your home folder",
		note != NULL ? note : "a new group's symlinks can take some hours to appear");
}

static bool ask_group(const struct init_report *report, const struct init_request *request,
	const struct strlist *groups, size_t *chosen, struct error *err)
{
	if (request->ask_group != NULL && request->ask_group(groups, chosen))
		return true;

	char *all = strlist_join(groups, ", ");
	(void)error_set(err, ERROR_USAGE, "choose one with --group",
		"you have several groups on %s, each with its own quota: %s",
		report->destination.name, all);
	free(all);
	return false;
}

/* `*group` is NULL if there is none. */
static bool choose_group(const struct init_report *report, const struct init_request *request,
	const struct layout_root **group, struct error *err)
{
	const struct layout *layout = &report->info.layout;
	struct strlist groups = {0};
	size_t chosen = 0;
	bool ok = true;

	group_folder_names(layout, &groups);
	if (request->group != NULL) {
		*group = group_folder_find(layout, request->group);
		ok = *group != NULL || no_such_group(report, request->group, &groups, err);
	} else if (groups.count > 0) {
		ok = groups.count == 1 || ask_group(report, request, &groups, &chosen, err);
		*group = group_folder_find(layout, groups.items[chosen]);
	} else if (layout->site.setup_note != NULL) {
		log_note("no group folder was found; %s", layout->site.setup_note);
	}
	strlist_free(&groups);
	return ok;
}

static bool default_path(const struct init_report *report, const struct init_request *request,
	const struct layout_root **group, char **path, struct error *err)
{
	const struct layout *layout = &report->info.layout;
	const char *name = request->name != NULL ? request->name : path_name(report->root);

	if (!names_check_folder("--name", name, err) ||
		!choose_group(report, request, group, err) ||
		(*group != NULL && !names_check_folder("--name", layout->user, err)))
		return false;

	char *whole = *group != NULL ? xasprintf("%s/%s/%s", (*group)->path, layout->user, name)
				     : path_join(layout->home, name);
	char *written = layout_show(layout, whole);
	const bool ok = names_parse_path(written, path, err);

	free(written);
	free(whole);
	return ok;
}

static bool given_path(struct remote *remote, const char *given, char **path, struct error *err)
{
	char *meant = NULL, *expanded = NULL;
	const bool ok = probe_restore_tilde(remote, given, &meant, err) &&
		variables_expand(remote, "", meant, &expanded, err) &&
		names_parse_path(expanded, path, err);

	free(expanded);
	free(meant);
	return ok;
}

/* A destination that was typed may be a mistake for a folder that exists. */
static void note_missing(struct remote *remote, const struct path_info *info)
{
	const char *missing = path_below(info->probe.resolved, info->probe.there.resolved);
	struct error near;

	if (missing != NULL && strchr(missing, '/') != NULL)
		log_note("there is no %.*s in %s yet; the first push makes it",
			(int)strcspn(missing, "/"), missing, info->probe.there.resolved);
	else if (!info->probe.exists &&
		location_hint_missing(&(struct location){remote, info->probe.resolved}, &near))
		log_note("%s does not exist yet; %s", info->shown, near.hint);
}

static void warn_of_area(const struct init_report *report)
{
	const struct path_info *info = &report->info;
	const struct site *site = &info->layout.site;
	char *problem = job_rules_problem(site, info->area);

	if (info->area == LAYOUT_SCRATCH)
		scratch_warning_log(site, info->shown);
	if (problem != NULL) {
		char *hint = job_rules_hint(&info->layout, &report->destination);

		log_warning("%s; %s", problem, hint);
		free(hint);
	}
	free(problem);
}

static void set_path(struct destination *destination, char *path, bool exists)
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

/* Sets `destination.path` and `info`. */
static bool choose_destination(struct init_report *report, const struct init_request *request,
	const struct storage_context *storage, struct error *err)
{
	struct path_info *info = &report->info;
	const struct layout_root *group = NULL;
	char *path = NULL;

	if (!layout_detect(&info->layout, storage, request->group, err))
		return false;
	if (request->path != NULL && !given_path(storage->remote, request->path, &path, err))
		return false;
	if (path == NULL &&
		(report->destination.path[0] == '\0' || request->group != NULL ||
			request->name != NULL) &&
		!default_path(report, request, &group, &path, err))
		return false;

	const bool ok =
		path_info_get(info, storage, path != NULL ? path : report->destination.path, err) &&
		write_check_destination(&info->layout, info->shown, info->probe.resolved, err) &&
		path_info_check_folder(info, storage->remote, err) &&
		(group == NULL ||
			group_folder_add_user(&info->layout, storage->remote, group, err));
	if (!ok) {
		free(path);
		return false;
	}
	if (path != NULL)
		set_path(&report->destination, path, info->probe.exists);
	if (info->unwritable)
		log_warning("it seems that you cannot write in %s: check the path",
			info->probe.there.resolved);
	else if (request->path != NULL)
		note_missing(storage->remote, info);
	warn_of_area(report);
	return true;
}

static bool edit_settings(struct buf *text, const struct destination *destination,
	const struct init_request *request, unsigned port_before, struct error *err)
{
	const char *name = destination->name;
	char *path = names_show_path(destination->path), *port = xasprintf("%u", destination->port);
	const bool ok = settings_edit(text, name, "host", destination->ssh.host, err) &&
		settings_edit(text, name, "path", path, err) &&
		(destination->port == port_before ||
			settings_edit(text, name, "port", port, err)) &&
		(request->site == NULL || settings_edit(text, name, "site", request->site, err));

	free(port);
	free(path);
	return ok;
}

static bool save(const struct init_report *report, const struct init_request *request,
	unsigned port_before, struct error *err)
{
	char *file = path_join(report->root, SETTINGS_FILE);
	struct buf text = {0};
	bool ok = inifile_read(&text, file, err);

	if (text.len == 0)
		buf_add_text(&text, new_settings);
	ok = ok && edit_settings(&text, &report->destination, request, port_before, err) &&
		trust_grant(report->root, err) && file_replace(file, &text, FILE_WRITE_SYNCED, err);
	if (ok) {
		destination_cache_save(&report->info.layout, report->info.probe.resolved,
			report->root, &report->destination);
		git_clean_protect(report->root);
	}
	buf_free(&text);
	free(file);
	return ok;
}

bool init_run(struct init_report *report, const struct init_request *request, struct error *err)
{
	struct project project = {0};
	struct storage_context storage = {.project = &project, .destination = &report->destination};
	char *name = NULL;
	bool ok = check_request(request, err) && find_root(&project.root, true, err) &&
		check_trust(&project, err) && project_read(&project, err) &&
		choose_name(&project, request, &name, err);

	if (ok) {
		report->root = xstrdup(project.root);
		settings_destination(project.settings, name, &report->destination);

		const unsigned port = report->destination.port;
		ok = set_host(&report->destination, &project, request, err) &&
			remote_open(&storage.remote, &report->destination.ssh, err) &&
			choose_destination(report, request, &storage, err) &&
			save(report, request, port, err);
	}
	if (storage.remote != NULL)
		remote_close(storage.remote);
	free(name);
	project_free(&project);
	return ok;
}

void init_report_free(struct init_report *report)
{
	free(report->root);
	destination_free(&report->destination);
	path_info_free(&report->info);
	*report = (struct init_report){0};
}

static void list_hooks(const char *root, struct strlist *hooks)
{
	char *folder = path_join(root, HOOKS);
	struct dirent **entries = NULL;
	const int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (path_is_safe(entries[i]->d_name) && !path_is_private(entries[i]->d_name))
			strlist_take(hooks, path_join(HOOKS, entries[i]->d_name));
		free(entries[i]);
	}
	free((void *)entries);
	free(folder);
}

bool init_adopt(struct init_adoption *adoption, struct error *err)
{
	struct project *project = &adoption->project;

	if (!find_root(&project->root, false, err))
		return false;
	if (!holds(project->root, TREE_STATE))
		return error_set(err, ERROR_USAGE, "name the cluster: `ccsync init [USER@]HOST`",
			"this folder is not in a project, so there are no settings to accept");
	if (!trust_find(project->root, &project->checkout, err) || !project_read(project, err))
		return false;
	adoption->adopted = project->checkout == NULL;
	list_hooks(project->root, &adoption->hooks);
	if (!trust_grant(project->root, err))
		return false;
	git_clean_protect(project->root);
	return true;
}

void init_adoption_free(struct init_adoption *adoption)
{
	project_free(&adoption->project);
	strlist_free(&adoption->hooks);
}
