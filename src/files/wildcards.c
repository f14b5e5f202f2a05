/* Matches typed patterns on their machine. */
#include "ccsync/files/wildcards.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/glob.h"
#include "files/async_stat.h"

static void add_as(struct listing *listing, const struct listing_entry *entry, const char *path)
{
	struct listing_entry renamed = *entry;

	renamed.path = path;
	listing_add(listing, &renamed);
}

/* The root takes all the folders before the first wildcard, so that their links are followed. */
static struct location_parts split_at_wildcard(const char *typed)
{
	struct location_parts top = location_split_at_top(typed);
	char *plain = xstrndup(top.path, strcspn(top.path, "*?["));
	const char *slash = strrchr(plain, '/');
	const size_t len = slash != NULL ? (size_t)(slash - plain) : 0;

	plain[len] = '\0';

	char *quoted = path_join(top.root, plain);
	const struct location_parts result = {
		tree_glob_unescape(quoted), xstrdup(top.path + len + (slash != NULL))};
	free(quoted);
	free(plain);
	location_parts_free(&top);
	return result;
}

static bool add_matches(const struct location *location, enum location_links matched,
	struct listing *found, struct error *err)
{
	if (!tree_is_glob(location->path))
		return true;

	struct location_parts at = split_at_wildcard(location->path);
	const struct tree_glob_options options = {
		.flat_stars = true, .folders_only = location_wants_folder(location->path)};
	struct listing matches = {0};
	struct tree *tree = NULL;
	bool ok = location_tree(&(struct location){location->remote, at.root}, &tree, err);

	if (ok) {
		tree->follow_all = matched == LOCATION_LINKS_FOLLOWED;
		ok = tree_glob_with(tree, at.path, options, &matches, err);
	}
	for (size_t i = 0; ok && i < matches.count; i++) {
		char *path = path_join(at.root, matches.items[i].path);

		add_as(found, &matches.items[i], path);
		free(path);
	}
	listing_free(&matches);
	tree_free(tree);
	location_parts_free(&at);
	return ok;
}

/* Frees the listing. */
static void add_paths(struct strlist *paths, struct listing *found)
{
	for (size_t i = 0; i < found->count; i++)
		strlist_add(paths, found->items[i].path);
	listing_free(found);
}

bool wildcards_glob(const struct location *pattern, struct strlist *paths, struct error *err)
{
	struct listing found = {0};
	const bool ok = add_matches(pattern, LOCATION_LINKS_FOLLOWED, &found, err);

	if (found.count == 0)
		strlist_take(paths, tree_glob_unescape(pattern->path));
	add_paths(paths, &found);
	return ok;
}

bool wildcards_match(const struct location *pattern, enum location_links matched,
	struct listing *found, struct error *err)
{
	struct async_stat itself = {0};
	struct listing matches = {0};
	const enum location_links last = location_wants_folder(pattern->path)
		? LOCATION_LINKS_FOLLOWED
		: LOCATION_LINKS_KEPT;
	bool ok = async_stat_send_for(&itself, pattern, last, err);
	const bool searched = ok && add_matches(pattern, matched, &matches, err);

	ok = async_stat_wait(&itself, ok, err);

	const struct listing_entry *entry = itself.found.items;
	if (ok && entry->stamp.type != STAMP_ABSENT && entry->stamp.type != STAMP_UNKNOWN) {
		add_as(found, entry, pattern->path);
	} else {
		ok = ok && searched;
		for (size_t i = 0; i < matches.count; i++)
			listing_add(found, &matches.items[i]);
	}
	listing_free(&matches);
	async_stat_free(&itself);
	return ok;
}

bool wildcards_expand(const struct location *pattern, struct strlist *paths, struct error *err)
{
	struct listing found = {0};
	const bool ok = !tree_is_glob(pattern->path) ||
		wildcards_match(pattern, LOCATION_LINKS_KEPT, &found, err);

	if (found.count == 0)
		strlist_add(paths, pattern->path);
	add_paths(paths, &found);
	return ok;
}
