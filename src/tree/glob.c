/* Shell patterns, matched one name at a time; each name with a wildcard costs one scan. */
#include "ccsync/tree/glob.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/query.h"

bool tree_is_glob(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

static bool is_escape(const char *at)
{
	return at[0] == '\\' && at[1] != '\0';
}

char *tree_glob_unescape(const char *text)
{
	struct buf out = {0};

	for (const char *at = text; *at != '\0'; at++) {
		at += is_escape(at);
		buf_u8(&out, (uint8_t)*at);
	}
	return buf_detach(&out);
}

static void fold_stars(char *pattern)
{
	for (char *at = pattern; *at != '\0';) {
		if (at[0] == '*' && at[1] == '*')
			memmove(at, at + 1, strlen(at));
		else
			at += is_escape(at) ? 2 : 1;
	}
}

/* True if a name that "**" stood for, on the way from one of `starts`, begins with a dot. */
static bool is_hidden(const struct listing *starts, const char *path)
{
	char *walked = xstrdup(path);
	bool hidden = false;

	while (!hidden && walked[0] != '\0' && listing_find(starts, walked) == NULL) {
		hidden = path_name(walked)[0] == '.';
		(void)path_to_parent(walked);
	}
	free(walked);
	return hidden;
}

static bool has_folder_named(const struct listing *found, const char *name)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->items[i].stamp.type == STAMP_FOLDER &&
			strcmp(path_name(found->items[i].path), name) == 0)
			return true;
	return false;
}

static bool scan_below(struct tree *tree, const struct listing *from, const char *pattern,
	bool last, struct listing *to, struct error *err)
{
	const bool deep = strcmp(pattern, "**") == 0;
	const char **folders = xcalloc(from->count, sizeof(*folders));
	struct listing found = {0};

	for (size_t i = 0; i < from->count; i++) {
		folders[i] = from->items[i].path;
		if (deep && !last)
			(void)listing_add_path(to, folders[i]);
	}

	/* A folder of that very name wins, such as Hydra's `layers=[1,2]`. */
	const bool may_be_literal = !last && strchr(pattern, '[') != NULL;
	const struct tree_scan scan = {.folders = folders,
		.folder_count = from->count,
		.depth = deep ? 0 : 1,
		.name_glob = deep || may_be_literal ? NULL : pattern,
		.skip_private = deep};
	bool ok = tree_list(tree, &scan, &found, err);
	const bool literal = may_be_literal && has_folder_named(&found, pattern);

	for (size_t i = 0; ok && i < found.count; i++) {
		const struct listing_entry *entry = &found.items[i];
		const char *name = path_name(entry->path);

		if (entry->fault == FAULT_NOT_FOLDER || (deep && is_hidden(from, entry->path)))
			continue;
		if (entry->fault != FAULT_NONE)
			ok = tree_error(tree, entry->fault, "read", entry->path, err);
		else if ((last || entry->stamp.type == STAMP_FOLDER) &&
			(deep ||
				(literal ? strcmp(pattern, name)
					 : fnmatch(pattern, name, FNM_PERIOD)) == 0))
			(void)listing_add(to, entry);
	}
	listing_free(&found);
	free((void *)folders);
	return ok;
}

static bool step(
	struct tree *tree, struct listing *matches, const char *name, bool last, struct error *err)
{
	struct listing next = {0};
	bool ok = true;

	if (tree_is_glob(name)) {
		ok = scan_below(tree, matches, name, last, &next, err);
	} else {
		char *plain = tree_glob_unescape(name);

		for (size_t i = 0; i < matches->count; i++) {
			char *path = path_join(matches->items[i].path, plain);

			if (path_is_safe(path))
				(void)listing_add_path(&next, path);
			free(path);
		}
		free(plain);
		ok = !last || tree_stat(tree, &next, err);
	}
	listing_sort(&next);
	listing_free(matches);
	*matches = next;
	return ok;
}

bool tree_glob_with(struct tree *tree, const char *pattern, struct tree_glob_options options,
	struct listing *out, struct error *err)
{
	struct listing matches = {0};
	char *folded = xstrdup(pattern);
	bool ok = true;

	if (options.flat_stars)
		fold_stars(folded);

	char *names = path_tidy(folded);
	free(folded);

	(void)listing_add_path(&matches, "");
	for (char *rest = names; ok && rest != NULL;) {
		char *name = strsep(&rest, "/");

		ok = step(tree, &matches, name, rest == NULL, err);
	}
	for (size_t i = 0; ok && i < matches.count; i++) {
		const enum stamp_type type = matches.items[i].stamp.type;

		if (options.folders_only ? type == STAMP_FOLDER : type != STAMP_ABSENT)
			(void)listing_add(out, &matches.items[i]);
	}
	listing_sort(out);
	listing_free(&matches);
	free(names);
	return ok;
}

bool tree_glob(struct tree *tree, const char *pattern, struct listing *out, struct error *err)
{
	return tree_glob_with(tree, pattern, (struct tree_glob_options){0}, out, err);
}
