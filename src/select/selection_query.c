/* Questions about a selection's rules, once it has been scanned. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/select/precedence.h"
#include "ccsync/select/selection.h"

/* Questions come in the order of their paths, so the folder is mostly that of the last one. */
static const struct scope *scope_above(const struct selection *selection, const char *path)
{
	struct scopes *scopes = selection->scopes;
	const size_t len = path_parent_len(path);

	if (scopes->last_asked == NULL || strncmp(scopes->last_asked->path, path, len) != 0 ||
		scopes->last_asked->path[len] != '\0') {
		char *parent = path_parent(path);

		scopes->last_asked = scopes_get(scopes, parent, 0, NULL);
		free(parent);
	}
	return scopes->last_asked;
}

bool selection_hides(struct selection *selection, const char *path, bool folder)
{
	if (folder)
		return scope_is_closed(scopes_get(selection->scopes, path, 0, NULL));

	const struct scope *above = scope_above(selection, path);
	return scope_is_closed(above) ||
		verdict_on(selection->scopes, above, path, false, &above->lifted).sight !=
		SIGHT_SHOWN;
}

bool selection_bars(const struct selection *selection, const char *path, bool folder)
{
	const struct scope *scope = scope_above(selection, path);
	char *part = xstrdup(path);
	bool barred = scope->failure != NULL;

	for (; !barred && part[0] != '\0'; folder = true) {
		if (strcmp(scope->path, part) == 0)
			scope = scope->parent;

		const struct rule *rule =
			verdict_own_rule(scope, part, folder, &(struct rule_list){0});
		barred = rule != NULL && !rule->negated;
		part[path_parent_len(part)] = '\0';
	}
	free(part);
	return barred;
}

bool selection_tracks(const struct selection *selection, const char *path)
{
	const struct scope *above = scope_above(selection, path);

	return repository_tracks(above->repository, scope_git_path(above, path));
}

void selection_sources(
	const struct selection *selection, struct strlist *folders, struct strlist *files)
{
	for (size_t i = 0; i < selection->scopes->count; i++) {
		const struct scope *scope = selection->scopes->items[i];
		const struct strlist *sources = &scope->repository->sources;

		if (scope->failure != NULL || !scope_is_closed(scope))
			strlist_add(folders, scope->path);
		for (size_t j = 0; scope->top == scope && j < sources->count; j++)
			strlist_add(files, sources->items[j]);
	}
}

bool selection_depends_on(const char *name)
{
	return scope_reads(name);
}
