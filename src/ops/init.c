/* The laptop's side of init: which folder, which remote, and the settings that result. */
#include "ccsync/ops/init.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/config/destination.h"
#include "ccsync/config/names.h"
#include "ccsync/config/settings.h"
#include "ccsync/config/trust.h"
#include "ccsync/os/file.h"
#include "ccsync/os/userdirs.h"
#include "ccsync/storage/destination_cache.h"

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

/* The project around the current folder, or else that folder. */
static bool find_root(char **root, struct error *err)
{
	char *current = NULL;

	if (!project_find(root, &current, err))
		return false;
	if (*root == NULL) {
		*root = current;
	} else {
		if (strcmp(*root, current) != 0)
			log_note("this folder is part of the project in %s", *root);
		free(current);
	}
	return check_not_home(*root, err);
}

static bool holds(const char *root, const char *name)
{
	char *path = path_join(root, name);
	struct stat st;
	const bool found = lstat(path, &st) == 0;

	free(path);
	return found;
}

/* Adding a remote must not bring somebody else's settings and hooks to life unseen. */
static bool check_trust(struct project *project, struct error *err)
{
	return trust_find(project->root, &project->checkout, err) &&
		(project->checkout != NULL ||
			!(holds(project->root, SETTINGS_FILE) || holds(project->root, HOOKS)) ||
			trust_refuse(project->root, err));
}

static bool check_request(const struct setup_request *request, struct error *err)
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

/* A short name may be the user's alias for something that is alive. */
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

static bool choose_name(const struct project *project, const struct setup_request *request,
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
	const struct setup_request *request, const char *before, struct error *err)
{
	const char *name = destination->name;
	const bool tailored =
		strcmp(names_bare_host(before), names_bare_host(destination->ssh.host)) != 0 &&
		(settings_find(project->settings, SETTINGS_PROJECT, name, "port") != NULL ||
			settings_find(project->settings, SETTINGS_PROJECT, name, "site") != NULL);

	destination->path[0] = '\0';
	if (request->remote != NULL && !tailored)
		return true;
	(void)error_set(
		err, ERROR_USAGE, NULL, "this project's remote %s is already %s", name, before);
	if (tailored)
		return error_hint(err,
			"add another with `--as NAME`, or remove [remote %s] from " SETTINGS_FILE,
			name);
	return error_hint(
		err, "add another with `--as NAME`, or replace that one with `--as %s`", name);
}

static bool aim(struct destination *destination, const struct project *project,
	const struct setup_request *request, struct error *err)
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

static bool edit_settings(struct buf *text, const struct destination *destination,
	const struct setup_request *request, unsigned port_before, struct error *err)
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

static bool save(const struct setup *setup, const struct setup_request *request,
	unsigned port_before, struct error *err)
{
	char *file = path_join(setup->root, SETTINGS_FILE);
	struct buf text = {0};
	bool ok = inifile_read(&text, file, err);

	if (text.len == 0)
		buf_add_text(&text, new_settings);
	ok = ok && edit_settings(&text, &setup->destination, request, port_before, err) &&
		trust_grant(setup->root, err) && file_replace(file, &text, WRITE_SYNCED, err);
	if (ok)
		destination_cache_keep(&setup->seen.survey, setup->seen.probe.resolved, setup->root,
			&setup->destination);
	buf_free(&text);
	free(file);
	return ok;
}

bool setup_run(struct setup *setup, const struct setup_request *request, struct error *err)
{
	struct project project = {0};
	struct storage storage = {.project = &project, .destination = &setup->destination};
	char *name = NULL;
	bool ok = check_request(request, err) && find_root(&project.root, err) &&
		check_trust(&project, err) && project_read(&project, err) &&
		choose_name(&project, request, &name, err);

	if (ok) {
		setup->root = xstrdup(project.root);
		settings_destination(project.settings, name, &setup->destination);

		const unsigned port = setup->destination.port;
		ok = aim(&setup->destination, &project, request, err) &&
			remote_open(&storage.remote, &setup->destination.ssh, err) &&
			setup_place(setup, request, &storage, err) &&
			save(setup, request, port, err);
	}
	if (storage.remote != NULL)
		remote_close(storage.remote);
	free(name);
	project_free(&project);
	return ok;
}

void setup_free(struct setup *setup)
{
	free(setup->root);
	destination_free(&setup->destination);
	path_info_free(&setup->seen);
	*setup = (struct setup){0};
}

static void list_hooks(const char *root, struct strlist *hooks)
{
	char *folder = path_join(root, HOOKS);
	struct dirent **entries = NULL;
	const int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (path_is_safe(entries[i]->d_name))
			strlist_take(hooks, path_join(HOOKS, entries[i]->d_name));
		free(entries[i]);
	}
	free((void *)entries);
	free(folder);
}

bool setup_adopt(
	struct project *project, struct strlist *hooks, bool *was_trusted, struct error *err)
{
	if (!find_root(&project->root, err))
		return false;
	if (!holds(project->root, TREE_STATE))
		return error_set(err, ERROR_USAGE, "name the cluster: `ccsync init [USER@]HOST`",
			"this folder is not in a project, so there are no settings to adopt");
	if (!trust_find(project->root, &project->checkout, err) || !project_read(project, err))
		return false;
	*was_trusted = project->checkout != NULL;
	list_hooks(project->root, hooks);
	return trust_grant(project->root, err);
}
