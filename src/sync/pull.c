/* What a pull looks at: the named paths and the matches of its globs, and all below them. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/sync/round.h"
#include "ccsync/tree/query.h"

static bool may_arrive(const char *path)
{
	return !path_is_private(path) && !tree_is_temporary_name(path_name(path));
}

static void add_with_parents(struct listing *listing, const char *path)
{
	char *walked = xstrdup(path);

	for (; walked[0] != '\0'; walked[path_parent_len(walked)] = '\0')
		(void)listing_add_path(listing, walked);
	free(walked);
}

/* A name with a wildcard may also be a file's own name, so each is tried as both. */
static bool find_tops(struct round *round, struct listing *tops, bool *matched, struct error *err)
{
	const struct strlist *asked = round->options->paths;

	for (size_t i = 0; i < asked->count; i++) {
		const char *pattern = asked->items[i];
		struct listing matches = {0};

		if (!may_arrive(pattern))
			return error_set(err, ERROR_USAGE,
				"`ccsync restore` brings back what is in the trash",
				"cannot pull %s: nothing from the cluster is written into .git or "
				".ccsync",
				pattern);
		(void)listing_add_path(tops, pattern);

		const bool ok = !tree_is_glob(pattern) ||
			tree_glob(round->trees[SIDE_REMOTE], pattern, &matches, err);
		for (size_t m = 0; ok && m < matches.count; m++) {
			if (may_arrive(matches.items[m].path)) {
				(void)listing_add_path(tops, matches.items[m].path);
				matched[i] = true;
			}
		}
		listing_free(&matches);
		if (!ok)
			return false;
	}
	listing_sort(tops);
	return true;
}

static bool stat_tops(
	struct round *round, const struct listing *tops, struct listing *found, struct error *err)
{
	(void)listing_add_path(found, "");
	for (size_t i = 0; i < tops->count; i++)
		add_with_parents(found, tops->items[i].path);
	listing_sort(found);
	for (size_t i = 0; i < found->count; i++) {
		const struct record_row *row = record_find(&round->record, found->items[i].path);

		if (row != NULL)
			listing_set(found, &found->items[i],
				(struct entry[]){record_entry(row, SIDE_REMOTE)});
	}
	marks_add(found);
	return tree_stat(round->trees[SIDE_REMOTE], found, err) &&
		look_learn(round, SIDE_REMOTE, found, err);
}

static void report_unmatched(struct round *round, const struct listing *found, const bool *matched)
{
	const struct strlist *asked = round->options->paths;

	for (size_t i = 0; i < asked->count; i++)
		if (!matched[i] && listing_find(found, asked->items[i])->stamp.type == ENTRY_ABSENT)
			report_fault(round->report, round->trees[SIDE_REMOTE], FAULT_MISSING,
				"pull", asked->items[i]);
}

/* Activates the tops that exist, and lists the outermost folders among them. */
static void take_tops(struct round *round, const struct listing *tops, struct strlist *folders)
{
	for (size_t i = 0; i < tops->count; i++) {
		struct record_row *row = record_find(&round->record, tops->items[i].path);
		const enum entry_type type = row->seen[SIDE_REMOTE].stamp.type;

		if (type != ENTRY_ABSENT)
			row->flags |= ROW_ACTIVE;
		if (type == ENTRY_FOLDER &&
			(folders->count == 0 ||
				path_below(row->path, folders->items[folders->count - 1]) == NULL))
			strlist_add(folders, row->path);
	}
	round->record.items[0].flags |= ROW_ACTIVE;
}

static bool scan_folders(struct round *round, const struct strlist *folders, struct error *err)
{
	const struct scan scan = {
		(const char *const *)folders->items, folders->count, .skip_private = true};
	struct listing below = {0};
	const bool ok = tree_list(round->trees[SIDE_REMOTE], &scan, &below, err);
	size_t kept = 0;

	for (size_t i = 0; i < below.count; i++)
		if (may_arrive(below.items[i].path))
			below.items[kept++] = below.items[i];
	below.count = kept;
	if (ok)
		look_take(round, SIDE_REMOTE, &below);
	listing_free(&below);
	return ok;
}

/* So that a file which is gone from both sides leaves the record. */
static void take_vanished(struct round *round, const struct strlist *folders)
{
	for (size_t i = 0; !round->incomplete && i < round->record.count; i++) {
		struct record_row *row = &round->record.items[i];

		if (!(row->flags & ROW_ACTIVE) && path_below_any(row->path, folders)) {
			row->seen[SIDE_REMOTE] = (struct seen){0};
			row->flags |= ROW_ACTIVE;
		}
	}
}

static bool look_here(struct round *round, struct error *err)
{
	struct listing here = {0};

	record_link(&round->record);
	look_list(round, SIDE_LOCAL, ROW_ACTIVE, 0, &here);

	const bool ok = tree_stat(round->trees[SIDE_LOCAL], &here, err) &&
		look_learn(round, SIDE_LOCAL, &here, err);
	listing_free(&here);
	return ok;
}

static bool look(struct round *round, struct error *err)
{
	struct listing tops = {0}, found = {0};
	struct strlist folders = {0};
	bool *matched = xcalloc(round->options->paths->count, sizeof(*matched));
	bool ok = find_tops(round, &tops, matched, err) && stat_tops(round, &tops, &found, err);

	if (ok) {
		report_unmatched(round, &found, matched);
		take_tops(round, &tops, &folders);
		ok = scan_folders(round, &folders, err);
		take_vanished(round, &folders);
	}
	free(matched);
	strlist_free(&folders);
	listing_free(&found);
	listing_free(&tops);
	return ok && look_here(round, err);
}

bool sync_pull(const struct sync_pair *pair, const struct sync_options *options,
	struct sync_report *report, struct error *err)
{
	return round_run(pair, options, SIDE_REMOTE, look, report, err);
}
