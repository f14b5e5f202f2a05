/* The cluster is asked about the named paths, then the folders among them are scanned. */
#include "sync/observe/observe_pull.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/select/environments.h"
#include "ccsync/tree/glob.h"
#include "ccsync/tree/missing.h"
#include "ccsync/tree/query.h"

static bool may_be_pulled(const char *path)
{
	return !path_is_private(path) && !tree_is_temporary_name(path_name(path));
}

static void add_with_parents(struct listing *listing, const char *path)
{
	char *walked = xstrdup(path);

	for (; walked[0] != '\0'; (void)path_to_parent(walked))
		(void)listing_add_path(listing, walked);
	free(walked);
}

/* A pattern that matches nothing stands for itself, and is then found to be missing. */
static bool expand_globs(struct observation *o, struct listing *named, struct error *err)
{
	const struct strlist *asked = o->options->paths;
	bool ok = true;

	for (size_t i = 0; ok && i < asked->count; i++) {
		const char *pattern = asked->items[i];
		const size_t before = named->count;
		struct listing matches = {0};

		if (!may_be_pulled(pattern))
			return error_set(err, ERROR_USAGE,
				"`ccsync restore` brings back what is in the trash",
				"cannot pull %s: nothing from the cluster is written into .git or "
				".ccsync",
				pattern);
		ok = !tree_is_glob(pattern) ||
			tree_glob_filtered(
				o->trees[SIDE_REMOTE], pattern, o->options->filter, &matches, err);
		for (size_t m = 0; m < matches.count; m++)
			if (may_be_pulled(matches.items[m].path))
				(void)listing_add_path(named, matches.items[m].path);
		if (named->count == before) {
			char *tidy = path_tidy(pattern);

			(void)listing_add_path(named, tidy);
			free(tidy);
		}
		listing_free(&matches);
	}
	return ok;
}

static bool list_named(struct observation *o, struct listing *named, struct error *err)
{
	const struct strlist *only = o->options->only;
	const bool ok = only != NULL || expand_globs(o, named, err);

	for (size_t i = 0; only != NULL && i < only->count; i++)
		if (may_be_pulled(only->items[i]))
			(void)listing_add_path(named, only->items[i]);
	listing_sort(named);
	return ok;
}

static bool stat_named(
	struct observation *o, struct listing *named, struct listing *found, struct error *err)
{
	(void)listing_add_path(found, "");
	for (size_t i = 0; i < named->count; i++)
		add_with_parents(found, named->items[i].path);
	listing_sort(found);
	for (size_t i = 0; i < found->count; i++) {
		const struct record_row *row = record_find(o->record, found->items[i].path);

		if (row != NULL)
			listing_set(found, &found->items[i],
				(struct listing_entry[]){record_row_entry(row, SIDE_REMOTE)});
	}
	ownership_add_paths(found);
	if (!tree_stat(o->trees[SIDE_REMOTE], found, err))
		return false;
	observe_listed(o->record, SIDE_REMOTE, found);
	for (size_t i = 0; i < named->count; i++)
		named->items[i].stamp = listing_find(found, named->items[i].path)->stamp;
	return ownership_read(&o->state->ownership, found, o->record, err);
}

/* A mistyped path stops the whole pull, since it may have been meant as a target. */
static bool check_present(
	const struct observation *o, const struct listing *named, struct error *err)
{
	const struct sync_options *options = o->options;
	struct strlist *unmatched = &o->report->unmatched;

	for (size_t i = 0; options->only == NULL && i < named->count; i++) {
		const char *path = named->items[i].path;

		if (named->items[i].stamp.type != STAMP_ABSENT)
			continue;
		strlist_add(unmatched, path);
		if ((options->missing != SYNC_MISSING_ALL && unmatched->count == named->count) ||
			(options->missing == SYNC_MISSING_PATTERN &&
				!tree_glob_has_wildcard(path))) {
			(void)tree_error(o->trees[SIDE_REMOTE], FAULT_MISSING, "pull", path, err);
			if (options->missing == SYNC_MISSING_PATTERN)
				(void)missing_hint(o->trees[SIDE_REMOTE], path, err);
			strlist_free(unmatched);
			return false;
		}
	}
	return true;
}

/* Lists the outermost folders among the named paths. */
static void list_folders(
	const struct observation *o, const struct listing *named, struct strlist *folders)
{
	for (size_t i = 0; o->options->only == NULL && i < named->count; i++) {
		const struct listing_entry *entry = &named->items[i];

		if (entry->stamp.type == STAMP_FOLDER &&
			filter_judge(o->options->filter, entry->path, true) != FILTER_OUT &&
			(folders->count == 0 ||
				path_below(entry->path, folders->items[folders->count - 1]) ==
					NULL))
			strlist_add(folders, entry->path);
	}
}

static bool is_wanted(const struct sync_options *options, const struct listing_entry *entry)
{
	return options->wanted == NULL ||
		(entry->stamp.type != STAMP_FOLDER &&
			options->wanted(options->wanted_context, entry));
}

/* A folder stays for what it holds, or for the fault that it has. */
static void drop_unwanted(const struct sync_options *options, struct listing *listing)
{
	size_t first = listing->count;

	for (size_t i = listing->count; i-- > 0;) {
		const struct listing_entry entry = listing->items[i];

		if (is_wanted(options, &entry) || entry.fault != FAULT_NONE ||
			(first < listing->count &&
				path_below(listing->items[first].path, entry.path) != NULL))
			listing->items[--first] = entry;
	}
	listing->count -= first;
	for (size_t i = 0; first > 0 && i < listing->count; i++)
		listing->items[i] = listing->items[first + i];
}

static bool scan_folders(struct observation *o, const struct strlist *folders, struct error *err)
{
	struct listing below = {0};
	struct filter wider = {0};
	const struct tree_scan scan = {.folders = (const char *const *)folders->items,
		.folder_count = folders->count,
		.skip_private = true,
		.filter = &wider};
	size_t kept = 0;

	if (o->options->filter != NULL) {
		(void)filter_add_lines(&wider, &o->options->filter->lines);
		environments_let_through(&wider);
	}

	const bool ok = tree_list(o->trees[SIDE_REMOTE], &scan, &below, err);
	for (size_t i = 0; i < below.count; i++)
		if (may_be_pulled(below.items[i].path))
			below.items[kept++] = below.items[i];
	below.count = kept;
	environments_drop(&below, o->options->paths, &o->report->left_out);
	filter_listing(o->options->filter, &below);
	drop_unwanted(o->options, &below);
	filter_free(&wider);
	if (ok)
		observe_scanned(o, &below);
	listing_free(&below);
	return ok;
}

/* A folder that the filter only passes through becomes active with what it holds. */
static void activate_named(struct observation *o, const struct listing *named)
{
	for (size_t i = 0; i < named->count; i++) {
		const struct listing_entry *entry = &named->items[i];

		if (entry->stamp.type != STAMP_ABSENT && is_wanted(o->options, entry) &&
			filter_judge(o->options->filter, entry->path,
				entry->stamp.type == STAMP_FOLDER) == FILTER_IN)
			record_find(o->record, entry->path)->run.active = true;
	}
	o->record->items[0].run.active = true;
}

static bool has_active_file(const struct record *record)
{
	for (size_t i = 0; i < record->count; i++)
		if (record->items[i].run.active &&
			record->items[i].seen[SIDE_REMOTE].stamp.type != STAMP_FOLDER)
			return true;
	return false;
}

/* So that a file which is gone from both sides leaves the record. */
static void activate_vanished(struct observation *o, const struct strlist *folders)
{
	for (size_t i = 0; !o->incomplete && i < o->record->count; i++) {
		struct record_row *row = &o->record->items[i];

		if (!row->run.active && path_below_any(row->path, folders)) {
			record_row_update(row,
				(struct record_event){
					.kind = RECORD_SEEN_ABSENT, .side = SIDE_REMOTE});
			row->run.active = true;
		}
	}
}

/* The cluster's link that leads nowhere is weighed against the link here, not what is behind it. */
static void stop_following_under_links(const struct observation *o)
{
	struct strlist *follow = &o->trees[SIDE_LOCAL]->follow, kept = {0};

	for (size_t i = 0; i < follow->count; i++) {
		const struct record_row *row = record_find(o->record, follow->items[i]);

		if (row == NULL || row->base.type != STAMP_ABSENT ||
			row->seen[SIDE_REMOTE].stamp.type != STAMP_LINK)
			strlist_add(&kept, follow->items[i]);
	}
	strlist_free(follow);
	*follow = kept;
}

bool observe_pull(struct observation *o, struct error *err)
{
	struct listing named = {0}, found = {0};
	struct strlist folders = {0};
	bool ok = list_named(o, &named, err) && stat_named(o, &named, &found, err) &&
		check_present(o, &named, err);

	if (ok) {
		stop_following_under_links(o);
		activate_named(o, &named);
		list_folders(o, &named, &folders);
		ok = scan_folders(o, &folders, err);
		if (o->options->filter == NULL && o->options->wanted == NULL)
			activate_vanished(o, &folders);
		else
			o->report->all_filtered = !has_active_file(o->record);
		record_link(o->record);
	}
	strlist_free(&folders);
	listing_free(&found);
	listing_free(&named);
	return ok && observe_local(o, record_row_is_active, err);
}
