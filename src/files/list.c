/* ls. */
#include "ccsync/files/list.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/files/wildcards.h"
#include "ccsync/tree/glob.h"
#include "ccsync/tree/query.h"
#include "files/async_stat.h"

/* A scan is silent about what is missing or no folder, so a stat goes along. */
static enum fault listing_fault(const struct listing_entry *folder, const struct listing *entries)
{
	const struct listing_entry *itself = listing_find(entries, "");

	if (itself != NULL)
		return itself->fault;
	if (entries->count > 0 || folder->stamp.type == STAMP_FOLDER)
		return FAULT_NONE;
	if (folder->fault != FAULT_NONE)
		return folder->fault;
	return folder->stamp.type == STAMP_ABSENT ? FAULT_MISSING : FAULT_NOT_FOLDER;
}

bool list_entries(const struct location *folder, struct listing *entries, struct error *err)
{
	const struct tree_scan scan = {
		.folders = (const char *[]){""}, .folder_count = 1, .depth = 1};
	struct async_stat itself = {0};
	struct tree *tree = NULL;
	bool ok = async_stat_send_for(&itself, folder, LOCATION_LINKS_FOLLOWED, err) &&
		location_tree(folder, &tree, err) && tree_list(tree, &scan, entries, err);

	ok = async_stat_wait(&itself, ok, err);
	if (ok) {
		const enum fault fault = listing_fault(itself.found.items, entries);

		ok = fault == FAULT_NONE || location_error(folder, fault, "list", err);
	}
	tree_free(tree);
	async_stat_free(&itself);
	return ok;
}

static void drop_hidden(struct listing *listing)
{
	size_t kept = 0;

	for (size_t i = 0; i < listing->count; i++)
		if (listing->items[i].path[0] != '.')
			listing->items[kept++] = listing->items[i];
	listing->count = kept;
}

/* A folder, or a link to one, gives its entries. Anything else gives itself. */
static bool list_plain(const struct location *place, struct list_options options,
	struct listing *listing, bool *inside, struct error *err)
{
	struct async_stat itself = {0};
	const bool sent = async_stat_send_for(&itself, place, LOCATION_LINKS_KEPT, err);
	const bool listed = sent && list_entries(place, listing, err);
	bool ok = async_stat_wait(&itself, sent, err);
	struct listing_entry entry = itself.found.items[0];

	if (ok && listed) {
		*inside = true;
		if (!options.all)
			drop_hidden(listing);
	} else if (ok) {
		ok = (err->fault == FAULT_NOT_FOLDER || err->fault == FAULT_MISSING ||
			     err->fault == FAULT_LOOP) &&
			entry.stamp.type != STAMP_ABSENT && entry.stamp.type != STAMP_UNKNOWN;
		entry.path = place->path;
		listing_free(listing);
		listing_add(listing, &entry);
		if (!ok && err->fault == FAULT_MISSING)
			(void)location_hint_missing(place, err);
	}
	async_stat_free(&itself);
	return ok;
}

static bool is_only(const struct listing *listing, const char *typed)
{
	char *found = path_tidy(listing->items[0].path), *tidy = path_tidy(typed);
	const bool only = listing->count == 1 && strcmp(found, tidy) == 0;

	free(tidy);
	free(found);
	return only;
}

/* Each match of a pattern gives itself. Only a pattern that goes on past a link follows it. */
bool list_operand(const struct location *place, struct list_options options,
	struct listing *listing, bool *inside, struct error *err)
{
	const char *pattern = place->path + tree_glob_plain_len(place->path);

	*inside = false;
	if (pattern[0] == '\0' && !options.itself)
		return list_plain(place, options, listing, inside, err);
	if (!wildcards_match(place,
		    strchr(pattern, '/') != NULL ? LOCATION_LINKS_FOLLOWED : LOCATION_LINKS_KEPT,
		    listing, err))
		return false;
	if (listing->count == 0)
		return location_typed_error(place, FAULT_MISSING, "list", err);
	for (size_t i = 0; i < listing->count; i++) {
		const struct listing_entry *entry = &listing->items[i];

		if (entry->stamp.type == STAMP_ABSENT || entry->stamp.type == STAMP_UNKNOWN)
			return location_typed_error(&(struct location){place->remote, entry->path},
				entry->fault != FAULT_NONE ? entry->fault : FAULT_MISSING, "list",
				err);
	}
	if (listing->items[0].path[0] == '\0')
		listing->items[0].path = ".";
	if (options.itself || !is_only(listing, place->path))
		return true;
	listing_free(listing);
	return list_plain(place, options, listing, inside, err);
}
