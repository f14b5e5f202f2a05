/* Finding the project around the current folder, and its destinations. */
#include "ccsync/config/project.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/config/git_clean.h"
#include "ccsync/config/names.h"
#include "ccsync/config/settings.h"
#include "ccsync/config/trust.h"

static bool has_settings(const char *folder)
{
	git_clean_recover(folder);

	char *file = path_join(folder, SETTINGS_FILE);
	const bool found = access(file, F_OK) == 0;

	free(file);
	return found;
}

bool project_find(char **root, char **current, struct error *err)
{
	*root = NULL;
	*current = realpath(".", NULL);
	if (*current == NULL)
		return fault_errno_error(err, "find", "the current folder");
	*root = xstrdup(*current);
	while (!has_settings(*root)) {
		if (!path_to_parent(*root)) {
			free(*root);
			*root = NULL;
			break;
		}
	}
	return true;
}

bool project_read(struct project *project, struct error *err)
{
	struct strlist names = {0};

	project->settings = xcalloc(1, sizeof(*project->settings));
	if (!settings_load(project->settings, project->root, err))
		return false;
	settings_remotes(project->settings, &names);
	for (size_t i = 0; i < names.count; i++)
		settings_destination(
			project->settings, names.items[i], ARRAY_PUSH(&project->destinations));
	strlist_free(&names);
	return true;
}

bool project_open_user(struct project *project, struct error *err)
{
	*project = (struct project){.here = xstrdup("")};
	if (project_read(project, err))
		return true;
	project_free(project);
	return false;
}

bool project_read_trusted(struct project *project, struct error *err)
{
	if (project->root != NULL &&
		(!trust_find(project->root, &project->checkout, err) ||
			(project->checkout == NULL && !trust_refuse(project->root, err))))
		return false;
	if (project->checkout != NULL)
		git_clean_protect(project->root);
	return project_read(project, err);
}

bool project_open(struct project *project, struct error *err)
{
	char *current = NULL;

	*project = (struct project){0};

	bool ok = project_find(&project->root, &current, err);
	if (ok)
		project->here =
			xstrdup(project->root != NULL ? path_below(current, project->root) : "");
	ok = ok && project_read_trusted(project, err);
	if (!ok)
		project_free(project);
	free(current);
	return ok;
}

void project_free(struct project *project)
{
	/* Again, for what the command has added. */
	if (project->checkout != NULL)
		git_clean_protect(project->root);
	for (size_t i = 0; i < project->destinations.count; i++)
		destination_free(&project->destinations.items[i]);
	free(project->destinations.items);
	destination_free(&project->other);
	if (project->settings != NULL)
		settings_free(project->settings);
	free(project->settings);
	free(project->root);
	free(project->here);
	free(project->checkout);
	*project = (struct project){0};
}

static bool no_such_remote(const struct project *project, const char *name, struct error *err)
{
	struct strlist names = {0};

	settings_remotes(project->settings, &names);
	(void)error_set(err, ERROR_USAGE, NULL, "this project has no remote `%.320s`", name);
	(void)names_suggest(name, (const char *const *)names.items, names.count, err);
	strlist_free(&names);
	return false;
}

static bool no_remotes(const struct project *project, bool any_host, struct error *err)
{
	if (project->root != NULL)
		return error_set(err, ERROR_USAGE, "add one with `ccsync init HOST`",
			"%s/" SETTINGS_FILE " has no remote", project->root);
	return error_set(err, ERROR_USAGE,
		any_host ? "name a host with -R, or run `ccsync init HOST` in the project's folder"
			 : "run `ccsync init HOST` in the project's folder",
		"this folder is not in a project");
}

static bool open_host(struct project *project, const char *host, struct error *err)
{
	struct destination next = {0};

	settings_destination(project->settings, host, &next);
	if (next.ssh.host == NULL)
		destination_set_host(&next, host);
	destination_free(&project->other);
	project->other = next;
	return names_check_host(next.ssh.host, err) && destination_complete(&project->other, err);
}

bool project_destination(struct project *project, const char *name, bool any_host,
	const struct destination **destination, struct error *err)
{
	for (size_t i = 0; i < project->destinations.count; i++) {
		struct destination *candidate = &project->destinations.items[i];

		if (name == NULL || strcasecmp(name, candidate->name) == 0) {
			*destination = candidate;
			return true;
		}
	}
	if (name == NULL || (!any_host && project->destinations.count == 0))
		return no_remotes(project, any_host, err);
	if (!any_host)
		return no_such_remote(project, name, err);
	*destination = &project->other;
	return open_host(project, name, err);
}

/* The part of `path` below the project, if it reaches the project through links; or NULL. */
static char *through_links(const struct project *project, const char *path)
{
	for (const char *end = path; *end != '\0';) {
		end += 1 + strcspn(end + 1, "/");

		char *start = xstrndup(path, (size_t)(end - path)),
		     *resolved = realpath(start, NULL);
		const char *inside = resolved != NULL ? path_below(resolved, project->root) : NULL;
		char *found = inside != NULL ? path_join(inside, end + (*end == '/')) : NULL;

		free(resolved);
		free(start);
		if (found != NULL)
			return found;
	}
	return NULL;
}

bool project_relative(
	const struct project *project, const char *typed, char **path, struct error *err)
{
	if (project->root == NULL)
		return no_remotes(project, false, err);
	if (typed[0] == '\0')
		return error_set(
			err, ERROR_USAGE, "write . for the current folder", "a path is empty");

	char *current = path_join(project->root, project->here);
	char *whole = path_from_tidy(current, typed);
	const char *inside = path_below(whole, project->root);

	*path = inside != NULL ? xstrdup(inside) : through_links(project, whole);
	free(whole);
	free(current);
	if (*path == NULL)
		return error_set(err, ERROR_USAGE, "`ccsync cp` copies files from and to anywhere",
			"%s is outside the project, %s", typed, project->root);
	if (path_is_safe(*path))
		return true;
	free(*path);
	*path = NULL;
	(void)fault_error(err, FAULT_TOO_LONG, "use", "that path");
	err->kind = ERROR_USAGE;
	return false;
}
