/* Bridges typed paths, which may hold anything, and trees, which take only safe ones. */
#include "ccsync/files/location.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/missing.h"

bool location_tree(const struct location *root, struct tree **tree, struct error *err)
{
	if (root->remote != NULL)
		return remote_tree(root->remote, root->path, tree, err);
	*tree = local_tree_new(root->path);
	return true;
}

char *location_display(const struct location *location)
{
	if (location->remote == NULL)
		return xstrdup(location->path[0] != '\0' ? location->path : ".");
	return xasprintf("%s:%s", remote_label(location->remote), location->path);
}

char *location_word(const struct location *location)
{
	char *shown = location_display(location), *word = text_quote(shown);

	free(shown);
	return word;
}

bool location_hint_mkdir(const struct location *folder, struct error *err)
{
	char *word = location_word(folder);

	(void)error_hint(err, "check the path, or make the folder with `%smkdir -p %s`",
		folder->remote != NULL ? "ccsync " : "", word);
	free(word);
	return false;
}

bool location_error(
	const struct location *location, enum fault fault, const char *verb, struct error *err)
{
	char *shown = location_display(location);

	(void)fault_error(err, fault, verb, shown);
	err->side = location->remote != NULL ? SIDE_REMOTE : SIDE_LOCAL;
	free(shown);
	return false;
}

bool location_hint_missing(const struct location *location, struct error *err)
{
	struct location_parts at = location_split_at_top(location->path);
	struct tree *tree = NULL;
	struct error ignored;
	const bool given =
		location_tree(&(struct location){location->remote, at.root}, &tree, &ignored) &&
		missing_hint(tree, at.path, err);

	tree_free(tree);
	location_parts_free(&at);
	return given;
}

bool location_typed_error(
	const struct location *location, enum fault fault, const char *verb, struct error *err)
{
	(void)location_error(location, fault, verb, err);
	if (fault == FAULT_MISSING)
		(void)location_hint_missing(location, err);
	return false;
}

struct location_parts location_split_at_top(const char *typed)
{
	size_t root_len = typed[0] == '/';

	for (const char *name = typed; *name != '\0'; name += strspn(name, "/")) {
		const size_t len = strcspn(name, "/");

		if (len == 2 && text_starts_with(name, ".."))
			root_len = (size_t)(name - typed) + len;
		name += len;
	}

	const char *rest = typed + root_len;
	return (struct location_parts){
		xstrndup(typed, root_len), path_tidy(rest + strspn(rest, "/"))};
}

struct location_parts location_split_at_parent(const char *typed)
{
	struct location_parts top = location_split_at_top(typed);
	char *between = path_parent(top.path);
	const struct location_parts result = {
		path_join(top.root, between), xstrdup(path_name(top.path))};

	free(between);
	location_parts_free(&top);
	return result;
}

void location_parts_free(struct location_parts *rooted)
{
	free(rooted->root);
	free(rooted->path);
	*rooted = (struct location_parts){0};
}

bool location_has_name(const char *typed)
{
	size_t end = strlen(typed);

	while (end > 0 && typed[end - 1] == '/')
		end--;

	size_t start = end;
	while (start > 0 && typed[start - 1] != '/')
		start--;
	return end - start > 2 || strspn(typed + start, ".") < end - start;
}

bool location_wants_folder(const char *typed)
{
	return !location_has_name(typed) || text_ends_with(typed, "/");
}

bool location_resolve(const struct location *location, char **resolved, struct error *err)
{
	struct tree_place place = {.path = location->path};
	struct tree *tree = NULL;
	bool ok = location_tree(&(struct location){location->remote, ""}, &tree, err) &&
		tree_locate(tree, &place, 1, err);

	if (ok && place.fault != FAULT_NONE)
		ok = location_error(location, place.fault, "find", err);
	if (ok)
		*resolved = place.resolved;
	else
		free(place.resolved);
	tree_free(tree);
	return ok;
}
