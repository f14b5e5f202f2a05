/* An environment is known by what it holds, never by its name alone. */
#include "ccsync/select/environments.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "select/rules.h"

const char environments_in_root[] =
	"/pyvenv.cfg\n/lib/python[0-9]*/\n/lib64\n/Lib/site-packages/\n"
	"/include/python[0-9]*/\n/bin/python*\n/bin/pip\n/bin/pip[0-9]*\n"
	"/bin/[Aa]ctivate*\n";

const char environments_python[] = "Python environment";

static bool is_renv_library(const char *folder, environments_probe *probe, const void *context)
{
	if (strcmp(path_name(folder), "library") != 0)
		return false;

	char *parent = path_parent(folder);
	const bool found = strcmp(path_name(parent), "renv") == 0 ||
		probe(context, parent, "activate.R") == STAMP_FILE;
	free(parent);
	return found;
}

const char *environments_kind(const char *folder, environments_probe *probe, const void *context)
{
	if (probe(context, folder, "pyvenv.cfg") == STAMP_FILE)
		return environments_python;
	if (probe(context, folder, "conda-meta") == STAMP_FOLDER)
		return "conda environment";
	return is_renv_library(folder, probe, context) ? "renv library" : NULL;
}

static enum stamp_type type_in_listing(const void *listing, const char *folder, const char *name)
{
	char *path = path_join(folder, name);
	const struct listing_entry *entry = listing_find(listing, path);

	free(path);
	return entry != NULL ? entry->stamp.type : STAMP_ABSENT;
}

static const char *kind_of_entry(const struct listing *listing, const struct listing_entry *entry,
	const struct rules *in_root)
{
	const bool is_folder = entry->stamp.type == STAMP_FOLDER;

	if (rules_match(in_root, entry->path, is_folder, &(struct rule_list){0}) != NULL)
		return environments_python;
	return is_folder ? environments_kind(entry->path, type_in_listing, listing) : NULL;
}

void environments_drop(
	struct listing *listing, const struct strlist *named, struct strlist *dropped)
{
	struct rules in_root = {0};
	bool *drops = xcalloc(listing->count, sizeof(*drops));
	const char *top = NULL;
	size_t kept = 0;

	if (environments_kind("", type_in_listing, listing) == environments_python)
		rules_parse(&in_root, environments_in_root, environments_python, false);
	for (size_t i = 0; i < listing->count; i++) {
		const struct listing_entry *entry = &listing->items[i];

		drops[i] = top != NULL && path_below(entry->path, top) != NULL;

		const char *kind = drops[i] || entry->path[0] == '\0'
			? NULL
			: kind_of_entry(listing, entry, &in_root);
		if (kind != NULL && !strlist_has(named, entry->path)) {
			strlist_take(dropped,
				xasprintf("%s%s (%s)", entry->path,
					entry->stamp.type == STAMP_FOLDER ? "/" : "", kind));
			top = entry->path;
			drops[i] = true;
		}
	}
	for (size_t i = 0; i < listing->count; i++)
		if (!drops[i])
			listing->items[kept++] = listing->items[i];
	listing->count = kept;
	rules_free(&in_root);
	free(drops);
}

void environments_let_through(struct filter *filter)
{
	static const char *const names[] = {"pyvenv.cfg", "conda-meta", "activate.R"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		(void)filter_add(filter, FILTER_NAME, names[i]);
}
