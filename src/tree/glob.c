/* Shell patterns, matched one name at a time; each name that is not plain costs a scan or a stat.
 */
#include "ccsync/tree/glob.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/braces.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/tree/query.h"

size_t tree_glob_plain_len(const char *text)
{
	const size_t plain = strcspn(text, "*?[\\");
	size_t len = 0;
	const char *braces = braces_find(text, &len);

	return braces != NULL ? MIN_OF(plain, (size_t)(braces - text)) : plain;
}

bool tree_is_glob(const char *text)
{
	return text[tree_glob_plain_len(text)] != '\0';
}

static bool is_escape(const char *at)
{
	return at[0] == '\\' && at[1] != '\0';
}

bool tree_glob_has_wildcard(const char *text)
{
	for (const char *at = text; *at != '\0'; at += is_escape(at) ? 2 : 1)
		if (strchr("*?[", *at) != NULL)
			return true;
	return false;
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

void tree_glob_follow_parents(struct tree *tree, const char *path)
{
	char *parent = xstrdup(path);

	while (path_to_parent(parent) && path_is_safe(parent) && !tree_follows(tree, parent))
		strlist_add(&tree->follow, parent);
	free(parent);
}

/* One name of a pattern, and the folders in which it is looked for. */
struct step {
	struct tree *tree;
	const struct filter *filter;
	const struct listing *from;
	const char *name;
	struct strlist words; /* what its braces spell */
	bool last;
};

/* Only a folder, or a link that may be one, has anything below it. */
static bool is_named_exactly(
	const struct step *step, const struct listing *found, const char *folder, const char *name)
{
	char *path = path_join(folder, name);
	const struct listing_entry *entry = listing_find(found, path);
	const enum stamp_type type = entry != NULL ? entry->stamp.type : STAMP_ABSENT;

	free(path);
	return type == STAMP_FOLDER || type == STAMP_LINK ||
		(step->last && type != STAMP_ABSENT && type != STAMP_UNKNOWN);
}

static bool scan_from(
	const struct step *step, struct tree_scan scan, struct listing *found, struct error *err)
{
	const char **folders = xcalloc(step->from->count, sizeof(*folders));

	for (size_t i = 0; i < step->from->count; i++)
		folders[i] = step->from->items[i].path;
	scan.folders = folders;
	scan.folder_count = step->from->count;

	const bool ok = tree_list(step->tree, &scan, found, err);
	free((void *)folders);
	return ok;
}

/* ---- "**" ---- */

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

/* A tree that follows every link follows only those that led to where the scan starts. */
static bool scan_deep(const struct step *step, struct listing *found, struct error *err)
{
	struct tree *tree = step->tree;
	const bool follow_all = tree->follow_all;

	tree->follow_all = false;
	for (size_t i = 0; follow_all && i < step->from->count; i++) {
		char *inside = path_join(step->from->items[i].path, step->name);

		tree_glob_follow_parents(tree, inside);
		free(inside);
	}

	const bool ok = scan_from(
		step, (struct tree_scan){.skip_private = true, .filter = step->filter}, found, err);
	tree->follow_all = follow_all;
	return ok;
}

/* ---- A name with wildcards ---- */

static bool matches(const struct step *step, const struct listing *found, const char *path)
{
	const char *name = path_name(path);
	char *folder = path_parent(path);
	bool matched = false;

	for (size_t i = 0; !matched && i < step->words.count; i++) {
		const char *word = step->words.items[i];

		matched = strcmp(word, name) == 0 ||
			(fnmatch(word, name, FNM_PERIOD) == 0 &&
				!is_named_exactly(step, found, folder, word));
	}
	matched = strcmp(step->name, name) == 0 ||
		(matched && !is_named_exactly(step, found, folder, step->name));
	free(folder);
	return matched;
}

static bool search(const struct step *step, struct listing *to, struct error *err)
{
	const bool deep = strcmp(step->name, "**") == 0;
	/* The tree can do the choosing if the name matches itself. */
	const struct tree_scan shallow = {
		.depth = 1, .name_glob = strpbrk(step->name, "[{\\") == NULL ? step->name : NULL};
	struct listing found = {0};
	bool ok = deep ? scan_deep(step, &found, err) : scan_from(step, shallow, &found, err);

	for (size_t i = 0; deep && !step->last && i < step->from->count; i++)
		(void)listing_add_path(to, step->from->items[i].path);
	for (size_t i = 0; ok && i < found.count; i++) {
		const struct listing_entry *entry = &found.items[i];

		if (entry->fault == FAULT_NOT_FOLDER ||
			(deep && is_hidden(step->from, entry->path)))
			continue;
		if (entry->fault != FAULT_NONE)
			ok = tree_error(step->tree, entry->fault, "read", entry->path, err);
		else if ((step->last || entry->stamp.type == STAMP_FOLDER) &&
			(deep || matches(step, &found, entry->path)))
			(void)listing_add(to, entry);
	}
	listing_free(&found);
	return ok;
}

/* ---- A name without ---- */

static void add_below(struct listing *listing, const char *folder, const char *name)
{
	char *path = path_join(folder, name);

	if (path_is_safe(path))
		(void)listing_add_path(listing, path);
	free(path);
}

static void add_spelled(const struct step *step, const char *folder, struct listing *listing)
{
	for (size_t i = 0; i < step->words.count; i++) {
		char *plain = tree_glob_unescape(step->words.items[i]);

		add_below(listing, folder, plain);
		free(plain);
	}
}

static bool look_up(const struct step *step, struct listing *to, struct error *err)
{
	struct listing found = {0};

	for (size_t i = 0; i < step->from->count; i++) {
		add_below(&found, step->from->items[i].path, step->name);
		add_spelled(step, step->from->items[i].path, &found);
	}
	listing_sort(&found);

	const bool ok =
		(!step->last && !tree_is_glob(step->name)) || tree_stat(step->tree, &found, err);
	for (size_t i = 0; i < step->from->count; i++) {
		const char *folder = step->from->items[i].path;

		if (is_named_exactly(step, &found, folder, step->name))
			add_below(to, folder, step->name);
		else
			add_spelled(step, folder, to);
	}
	for (size_t i = 0; i < to->count; i++)
		listing_set(to, &to->items[i], listing_find(&found, to->items[i].path));
	listing_free(&found);
	return ok;
}

/* ---- The whole pattern ---- */

static bool match_name(struct step step, struct listing *found, struct error *err)
{
	const char *name = step.name;
	struct listing next = {0};
	bool ok = braces_expand(name, &step.words, err);

	if (ok && (strlist_has(&step.words, ".") || strlist_has(&step.words, "..")))
		ok = error_set(err, ERROR_USAGE, "write each path by itself",
			"the braces of a pattern may not spell . or ..");
	ok = ok &&
		(tree_glob_has_wildcard(name) ? search(&step, &next, err)
					      : look_up(&step, &next, err));
	strlist_free(&step.words);
	listing_sort(&next);
	listing_free(found);
	*found = next;
	return ok;
}

static bool match_names(struct tree *tree, const char *pattern, const struct filter *filter,
	struct listing *out, struct error *err)
{
	if (pattern[0] == '/')
		return error_set(err, ERROR_USAGE, "write each path by itself",
			"the braces of a pattern may not spell the start of an absolute path");

	const bool keep_absent = !tree_glob_has_wildcard(pattern);
	const bool folders_only = text_ends_with(pattern, "/");
	struct listing found = {0};
	char *names = path_tidy(pattern);
	bool ok = true;

	(void)listing_add_path(&found, "");
	for (char *rest = names; ok && rest != NULL;) {
		const char *name = strsep(&rest, "/");

		ok = match_name((struct step){.tree = tree,
					.filter = filter,
					.from = &found,
					.name = name,
					.last = rest == NULL},
			&found, err);
	}
	for (size_t i = 0; ok && i < found.count; i++) {
		const enum stamp_type type = found.items[i].stamp.type;

		if (type == STAMP_ABSENT ? keep_absent : type == STAMP_FOLDER || !folders_only)
			(void)listing_add(out, &found.items[i]);
	}
	listing_free(&found);
	free(names);
	return ok;
}

static bool has_slash_in_braces(const char *pattern)
{
	size_t len = 0;

	for (const char *at = pattern; (at = braces_find(at, &len)) != NULL; at += len)
		if (memchr(at, '/', len) != NULL)
			return true;
	return false;
}

/* Braces within a name cost one look for all their words; those around a slash, one for each. */
bool tree_glob_filtered(struct tree *tree, const char *pattern, const struct filter *filter,
	struct listing *out, struct error *err)
{
	struct strlist patterns = {0};
	bool ok = true;

	if (has_slash_in_braces(pattern))
		ok = braces_expand(pattern, &patterns, err);
	else
		strlist_add(&patterns, pattern);
	for (size_t i = 0; ok && i < patterns.count; i++)
		ok = match_names(tree, patterns.items[i], filter, out, err);
	listing_sort(out);
	strlist_free(&patterns);
	return ok;
}

bool tree_glob(struct tree *tree, const char *pattern, struct listing *out, struct error *err)
{
	return tree_glob_filtered(tree, pattern, NULL, out, err);
}
