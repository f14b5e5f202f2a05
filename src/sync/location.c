/* Bridges typed paths, which may hold anything, and trees, which take only safe ones. */
#include "ccsync/sync/location.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/query.h"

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

bool location_error(
	const struct location *location, enum fault fault, const char *verb, struct error *err)
{
	char *shown = location_display(location);

	(void)fault_error(err, fault, verb, shown);
	free(shown);
	return false;
}

struct rooted rooted_at_top(const char *typed)
{
	size_t root_len = typed[0] == '/';

	for (const char *name = typed; *name != '\0'; name += strspn(name, "/")) {
		const size_t len = strcspn(name, "/");

		if (len == 2 && text_starts_with(name, ".."))
			root_len = (size_t)(name - typed) + len;
		name += len;
	}

	const char *rest = typed + root_len;
	return (struct rooted){xstrndup(typed, root_len), path_tidy(rest + strspn(rest, "/"))};
}

struct rooted rooted_at_parent(const char *typed)
{
	struct rooted top = rooted_at_top(typed);
	char *between = path_parent(top.path);
	const struct rooted result = {path_join(top.root, between), xstrdup(path_name(top.path))};

	free(between);
	rooted_free(&top);
	return result;
}

void rooted_free(struct rooted *rooted)
{
	free(rooted->root);
	free(rooted->path);
	*rooted = (struct rooted){0};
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

bool location_stat(const struct location *location, enum link_rule last, struct listing *found,
	struct error *err)
{
	struct rooted at = rooted_at_parent(location->path);
	struct tree *tree = NULL;
	bool ok = path_is_safe(at.path) || location_error(location, FAULT_TOO_LONG, "find", err);

	listing_free(found);
	listing_add_path(found, at.path);
	ok = ok && location_tree(&(struct location){location->remote, at.root}, &tree, err);
	if (ok) {
		tree->follow_all = last == LINKS_FOLLOWED;
		ok = tree_stat(tree, found, err);
	}
	tree_free(tree);
	rooted_free(&at);
	return ok;
}

/* A scan is silent about what is missing or no folder, so an empty one needs a second look. */
static bool confirm_empty(const struct location *folder, struct error *err)
{
	struct listing found = {0};
	bool ok = location_stat(folder, LINKS_FOLLOWED, &found, err);

	if (ok && found.items[0].stamp.type != ENTRY_FOLDER) {
		const struct entry *entry = &found.items[0];
		const enum fault plain =
			entry->stamp.type == ENTRY_ABSENT ? FAULT_MISSING : FAULT_NOT_FOLDER;

		ok = location_error(
			folder, entry->fault != FAULT_NONE ? entry->fault : plain, "list", err);
	}
	listing_free(&found);
	return ok;
}

bool location_list(const struct location *folder, struct listing *entries, struct error *err)
{
	const struct scan scan = {.folders = (const char *[]){""}, .folder_count = 1, .depth = 1};
	struct tree *tree = NULL;
	const bool ok = location_tree(folder, &tree, err) && tree_list(tree, &scan, entries, err);

	tree_free(tree);
	if (!ok)
		return false;

	const struct entry *itself = listing_find(entries, "");
	if (itself != NULL)
		return location_error(folder, itself->fault, "list", err);
	return entries->count > 0 || confirm_empty(folder, err);
}

static char *unquote(const char *typed)
{
	struct buf out = {0};

	for (const char *at = typed; *at != '\0'; at++) {
		at += at[0] == '\\' && at[1] != '\0';
		buf_u8(&out, (uint8_t)*at);
	}
	return buf_detach(&out);
}

/* To scp and to a plain shell, "**" does not reach into folders. */
static void fold_stars(char *pattern)
{
	for (char *at = pattern; *at != '\0';) {
		if (at[0] == '*' && at[1] == '*')
			memmove(at, at + 1, strlen(at));
		else
			at += at[0] == '\\' && at[1] != '\0' ? 2 : 1;
	}
}

static void add_as(struct listing *listing, const struct entry *entry, const char *path)
{
	struct entry renamed = *entry;

	renamed.path = path;
	listing_add(listing, &renamed);
}

static bool add_matches(const struct location *location, struct listing *found, struct error *err)
{
	if (!tree_is_glob(location->path))
		return true;

	struct rooted at = rooted_at_top(location->path);
	char *root = unquote(at.root);
	const bool folders_only = location_wants_folder(location->path);
	struct listing matches = {0};
	struct tree *tree = NULL;
	bool ok = location_tree(&(struct location){location->remote, root}, &tree, err);

	if (ok) {
		tree->follow_all = true;
		fold_stars(at.path);
		ok = tree_glob(tree, at.path, &matches, err);
	}
	for (size_t i = 0; ok && i < matches.count; i++) {
		char *path = path_join(root, matches.items[i].path);

		if (!folders_only || matches.items[i].stamp.type == ENTRY_FOLDER)
			add_as(found, &matches.items[i], path);
		free(path);
	}
	listing_free(&matches);
	tree_free(tree);
	free(root);
	rooted_free(&at);
	return ok;
}

/* Frees the listing. */
static void add_paths(struct strlist *paths, struct listing *found)
{
	for (size_t i = 0; i < found->count; i++)
		strlist_add(paths, found->items[i].path);
	listing_free(found);
}

bool location_glob(const struct location *pattern, struct strlist *paths, struct error *err)
{
	struct listing found = {0};
	const bool ok = add_matches(pattern, &found, err);

	if (found.count == 0)
		strlist_take(paths, unquote(pattern->path));
	add_paths(paths, &found);
	return ok;
}

bool location_match(const struct location *pattern, struct listing *found, struct error *err)
{
	struct listing itself = {0};
	bool ok = location_stat(pattern, LINKS_KEPT, &itself, err);
	const enum entry_type type = itself.items[0].stamp.type;

	if (ok && type != ENTRY_ABSENT && type != ENTRY_UNKNOWN)
		add_as(found, &itself.items[0], pattern->path);
	else if (ok)
		ok = add_matches(pattern, found, err);
	listing_free(&itself);
	return ok;
}

bool location_expand(const struct location *pattern, struct strlist *paths, struct error *err)
{
	struct listing found = {0};
	const bool ok = !tree_is_glob(pattern->path) || location_match(pattern, &found, err);

	if (found.count == 0)
		strlist_add(paths, pattern->path);
	add_paths(paths, &found);
	return ok;
}

bool location_resolve(const struct location *location, char **resolved, struct error *err)
{
	struct place place = {.path = location->path};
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
