/* The cluster is asked about the named paths, then the folders among them are scanned. */
#include "sync/observe/observe_pull.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/select/environments.h"
#include "ccsync/tree/glob.h"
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
			tree_glob(o->trees[SIDE_REMOTE], pattern, &matches, err);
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
	listing_sort(named);
	return ok;
}

static bool stat_named(struct observation *o, const struct listing *named, struct listing *found,
	struct error *err)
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
	return ownership_read(&o->state->ownership, found, o->record, err);
}

/* A mistyped path stops the whole pull, since it may have been meant as a target. */
static bool check_present(const struct observation *o, const struct listing *named,
	const struct listing *found, struct error *err)
{
	for (size_t i = 0; i < named->count; i++)
		if (listing_find(found, named->items[i].path)->stamp.type == STAMP_ABSENT)
			return tree_error(o->trees[SIDE_REMOTE], FAULT_MISSING, "pull",
				named->items[i].path, err);
	return true;
}

/* Activates the named paths that exist, and lists the outermost folders among them. */
static void activate_named(
	struct observation *o, const struct listing *named, struct strlist *folders)
{
	for (size_t i = 0; i < named->count; i++) {
		struct record_row *row = record_find(o->record, named->items[i].path);
		const enum stamp_type type = row->seen[SIDE_REMOTE].stamp.type;

		if (type != STAMP_ABSENT)
			row->run.active = true;
		if (type == STAMP_FOLDER &&
			(folders->count == 0 ||
				path_below(row->path, folders->items[folders->count - 1]) == NULL))
			strlist_add(folders, row->path);
	}
	o->record->items[0].run.active = true;
}

static bool scan_folders(struct observation *o, const struct strlist *folders, struct error *err)
{
	const struct tree_scan scan = {.folders = (const char *const *)folders->items,
		.folder_count = folders->count,
		.skip_private = true};
	struct listing below = {0};
	const bool ok = tree_list(o->trees[SIDE_REMOTE], &scan, &below, err);
	size_t kept = 0;

	for (size_t i = 0; i < below.count; i++)
		if (may_be_pulled(below.items[i].path))
			below.items[kept++] = below.items[i];
	below.count = kept;
	environments_drop(&below, o->options->paths, &o->report->left_out);
	if (ok)
		observe_scanned(o, &below);
	listing_free(&below);
	return ok;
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

bool observe_pull(struct observation *o, struct error *err)
{
	struct listing named = {0}, found = {0};
	struct strlist folders = {0};
	bool ok = expand_globs(o, &named, err) && stat_named(o, &named, &found, err) &&
		check_present(o, &named, &found, err);

	if (ok) {
		activate_named(o, &named, &folders);
		ok = scan_folders(o, &folders, err);
		activate_vanished(o, &folders);
		record_link(o->record);
	}
	strlist_free(&folders);
	listing_free(&found);
	listing_free(&named);
	return ok && observe_local(o, record_row_is_active, err);
}
