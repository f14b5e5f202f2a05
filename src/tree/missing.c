/* Goes up from a missing path to a folder that holds something, and looks there for a near name. */
#include "ccsync/tree/missing.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/suggest.h"
#include "ccsync/tree/glob.h"
#include "ccsync/tree/query.h"

enum { NAMES_MAX = 2000, UTF8_LATIN = 0xc3, UTF8_COMBINING = 0xcc, UTF8_FOLLOWER = 0x80 };

/* Western European letters lose their accents, whether these are composed or not. */
static char *without_accents(const char *name)
{
	static const char plain[] =
		"aaaaaaaceeeeiiiidnooooo*ouuuuytsaaaaaaaceeeeiiiidnooooo/ouuuuyty";
	struct buf out = {0};

	for (const uint8_t *at = (const uint8_t *)name; *at != '\0'; at++) {
		const size_t next = (size_t)at[1] - UTF8_FOLLOWER;
		const bool pair =
			next < sizeof(plain) - 1 && (*at == UTF8_LATIN || *at == UTF8_COMBINING);

		if (!pair)
			buf_u8(&out, *at);
		else if (*at == UTF8_LATIN)
			buf_u8(&out, (uint8_t)plain[next]);
		at += pair;
	}
	return buf_detach(&out);
}

static const char *near_name(const char *name, const struct listing *entries)
{
	char *typed = without_accents(name);
	struct strlist names = {0};
	const char *near = NULL;

	for (size_t i = 0; i < entries->count; i++)
		strlist_take(&names, without_accents(path_name(entries->items[i].path)));

	const char *closest = suggest_closest(typed, (const char *const *)names.items, names.count);
	for (size_t i = 0; i < names.count; i++)
		if (names.items[i] == closest)
			near = path_name(entries->items[i].path);
	strlist_free(&names);
	free(typed);
	return near;
}

/* `missing` is `path` or a folder above it, and `entries` are those beside it. */
static bool give_hint(const struct tree *tree, const char *path, const char *missing,
	const struct listing *entries, struct error *err)
{
	const char *near = near_name(path_name(missing), entries);

	if (strcmp(path, missing) == 0) {
		if (near != NULL)
			(void)error_hint(err, "did you mean `%s`?", near);
		return near != NULL;
	}

	char *shown = tree_display(tree, missing);
	if (near != NULL)
		(void)error_hint(err, "there is no folder %s; did you mean `%s`?", shown, near);
	else
		(void)error_hint(err, "there is no folder %s", shown);
	free(shown);
	return true;
}

bool missing_hint(struct tree *tree, const char *path, struct error *err)
{
	const bool followed = tree->follow_all;
	char *missing = xstrdup(path), *folder = path_parent(path);
	const struct tree_scan scan = {.folders = (const char *[]){folder},
		.folder_count = 1,
		.depth = 1,
		.limit = NAMES_MAX};
	struct listing entries = {0};
	struct error ignored;
	bool ok = path[0] != '\0' && path_is_safe(path);

	tree->follow_all = true;
	while (ok && (ok = tree_list(tree, &scan, &entries, &ignored)) && entries.count == 0 &&
		path_to_parent(folder))
		(void)path_to_parent(missing);
	tree->follow_all = followed;
	/* A folder that lists itself could not be read. One that is found was merely empty. */
	ok = ok && entries.count < NAMES_MAX && listing_find(&entries, folder) == NULL &&
		listing_find(&entries, missing) == NULL && !tree_is_glob(missing) &&
		give_hint(tree, path, missing, &entries, err);
	listing_free(&entries);
	free(folder);
	free(missing);
	return ok;
}
