/* Matches typed patterns on their machine. */
#include "ccsync/files/wildcards.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/braces.h"
#include "ccsync/base/path.h"
#include "ccsync/tree/glob.h"
#include "files/async_stat.h"

static void add_as(struct listing *listing, const struct listing_entry *entry, const char *path)
{
	struct listing_entry renamed = *entry;

	renamed.path = path;
	listing_add(listing, &renamed);
}

/* The root takes the plain folders at the start, so that their links are followed. */
static struct location_parts split_at_pattern(const char *typed)
{
	struct location_parts top = location_split_at_top(typed);
	char *plain = xstrndup(top.path, tree_glob_plain_len(top.path));
	const size_t len = path_parent_len(plain);

	plain[len] = '\0';

	const struct location_parts result = {path_join(top.root, plain),
		xasprintf("%s%s", top.path + len + (len > 0),
			location_wants_folder(typed) ? "/" : "")};
	free(plain);
	location_parts_free(&top);
	return result;
}

/* A folder that the pattern spells out was typed, and not found by a wildcard. */
static bool follow_typed_links(struct tree *tree, const char *pattern, struct error *err)
{
	struct strlist spelled = {0};
	char *tidy = path_tidy(pattern);
	const bool ok = braces_expand(tidy, &spelled, err);

	tree_glob_follow_parents(tree, tidy);
	for (size_t i = 0; ok && i < spelled.count; i++) {
		char *plain = tree_glob_unescape(spelled.items[i]);

		tree_glob_follow_parents(tree, plain);
		free(plain);
	}
	strlist_free(&spelled);
	free(tidy);
	return ok;
}

bool wildcards_match_filtered(const struct location *pattern, enum location_links matched,
	const struct filter *filter, struct listing *found, struct error *err)
{
	struct location_parts at = split_at_pattern(pattern->path);
	struct listing matches = {0};
	struct tree *tree = NULL;
	bool ok = location_tree(&(struct location){pattern->remote, at.root}, &tree, err);

	if (ok) {
		tree->follow_all = matched == LOCATION_LINKS_FOLLOWED;
		ok = follow_typed_links(tree, at.path, err) &&
			tree_glob_filtered(tree, at.path, filter, &matches, err);
	}
	for (size_t i = 0; ok && i < matches.count; i++) {
		/* An empty word in braces leaves a folder no name under which to remove it. */
		const char *below = matches.items[i].path;
		char *path = path_join(at.root, below[0] != '\0' ? below : ".");

		add_as(found, &matches.items[i], path);
		free(path);
	}
	listing_free(&matches);
	tree_free(tree);
	location_parts_free(&at);
	return ok;
}

bool wildcards_match(const struct location *pattern, enum location_links matched,
	struct listing *found, struct error *err)
{
	if (tree_is_glob(pattern->path))
		return wildcards_match_filtered(pattern, matched, NULL, found, err);

	struct async_stat itself = {0};
	const enum location_links last = location_wants_folder(pattern->path)
		? LOCATION_LINKS_FOLLOWED
		: LOCATION_LINKS_KEPT;
	const bool ok =
		async_stat_wait(&itself, async_stat_send_for(&itself, pattern, last, err), err);

	if (ok)
		add_as(found, itself.found.items, pattern->path);
	async_stat_free(&itself);
	return ok;
}

bool wildcards_expand(const struct location *pattern, enum location_links matched,
	struct strlist *paths, struct error *err)
{
	struct listing found = {0};
	const bool ok = !tree_is_glob(pattern->path) ||
		wildcards_match_filtered(pattern, matched, NULL, &found, err);

	if (found.count == 0)
		strlist_add(paths, pattern->path);
	for (size_t i = 0; i < found.count; i++)
		strlist_add(paths, found.items[i].path);
	listing_free(&found);
	return ok;
}
