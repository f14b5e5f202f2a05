/* Which folders a push scans, and which links it follows. */
#include "sync/observe/push_scan.h"

#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"

static const struct strlist *limit_of(const struct strlist *paths)
{
	return paths != NULL && paths->count > 0 && !strlist_has(paths, "") ? paths : NULL;
}

struct push_scan push_scan_new(struct observation *o)
{
	return (struct push_scan){.observation = o,
		.paths = limit_of(o->options->paths),
		.only = limit_of(o->options->only)};
}

void push_scan_free(struct push_scan *push)
{
	selection_free(&push->selection);
	strlist_free(&push->named);
	strlist_free(&push->folders);
	strlist_free(&push->links);
	strlist_free(&push->released);
}

bool push_scan_is_result(const struct push_scan *push, const struct record_row *row)
{
	return !row->history.sent && sync_state_is_result(push->observation->state, row->path);
}

bool push_scan_newly_ignored(const struct push_scan *push, const struct record_row *row)
{
	return !row->history.overrides_ignore &&
		selection_ccsyncignore_hides(
			&push->selection, row->path, row->base.type == STAMP_FOLDER);
}

bool push_scan_is_link(const struct push_scan *push, const char *path, bool to_folder)
{
	char *absolute = path_join(push->observation->state->pair->root, path);
	struct stat st;
	const bool link = lstat(absolute, &st) == 0 && S_ISLNK(st.st_mode) &&
		(!to_folder || (stat(absolute, &st) == 0 && S_ISDIR(st.st_mode)));

	free(absolute);
	return link;
}

bool push_scan_behind_link(const struct push_scan *push, const char *path)
{
	for (size_t i = 0; i < push->links.count; i++)
		if (path_below(path, push->links.items[i]) != NULL &&
			push_scan_is_link(push, push->links.items[i], false))
			return true;
	return false;
}

void push_scan_follow(const struct push_scan *push, const char *path)
{
	struct tree *local = push->observation->trees[SIDE_LOCAL];

	if (!tree_follows(local, path))
		strlist_add(&local->follow, path);
}

/* True if --keep names this named folder, or a hidden folder above it. */
static bool is_being_left(const struct observation *o, const char *folder)
{
	const struct strlist *paths = o->options->keep_held ? o->options->paths : NULL;

	for (size_t i = 0; paths != NULL && i < paths->count; i++) {
		const struct record_row *row = path_below(folder, paths->items[i]) != NULL
			? record_find(o->record, paths->items[i])
			: NULL;

		if (row != NULL && (row->history.named || row->history.joined))
			return true;
	}
	return false;
}

/* What lies behind a link to a disk that is not there has not been removed. */
static bool is_out_of_reach(const struct push_scan *push, const char *folder)
{
	char *absolute = path_join(push->observation->state->pair->root, folder);
	const bool away = push_scan_behind_link(push, folder) && access(absolute, F_OK) != 0;

	free(absolute);
	return away;
}

/* A link here that a pull went through, or behind which a pulled folder has been moved since. */
static bool leads_to_pulled_files(const struct push_scan *push, const struct record_row *row)
{
	return row->base.type == STAMP_FOLDER &&
		(row->history.pulled_through || push_scan_is_result(push, row)) &&
		push_scan_is_link(push, row->path, !row->history.pulled_through);
}

static void recall_named(struct push_scan *push)
{
	const struct observation *o = push->observation;

	strlist_free(&push->links);
	strlist_free(&push->folders);
	for (size_t i = 0; i < o->record->count; i++) {
		struct record_row *row = &o->record->items[i];

		if (row->history.followed_local || leads_to_pulled_files(push, row)) {
			strlist_add(&push->links, row->path);
			push_scan_follow(push, row->path);
		}
		row->run.in_named_folder = row->history.joined && !is_being_left(o, row->path) &&
			!is_out_of_reach(push, row->path);
		row->run.joins = row->run.needs_naming = row->run.in_named_folder;
		if (row->run.in_named_folder)
			strlist_add(&push->folders, row->path);
	}
}

/* The paths of --delete and --keep limit the scan, but lift no rule. */
static bool scan(struct push_scan *push, struct error *err)
{
	const struct observation *o = push->observation;
	const bool settles = sync_options_settle(o->options);
	struct strlist tops = {0};

	recall_named(push);
	if (!settles && o->options->paths != NULL)
		strlist_add_all(&tops, o->options->paths);
	if (tops.count == 0)
		strlist_add(&tops, "");
	for (size_t i = 0; i < push->folders.count; i++)
		if (settles || push->paths == NULL ||
			path_below_any(push->folders.items[i], push->paths))
			strlist_add(&tops, push->folders.items[i]);
	selection_free(&push->selection);

	const bool ok = selection_scan(&push->selection, o->trees[SIDE_LOCAL], &tops,
		settles && push->paths != NULL ? push->paths : push->only, err);
	strlist_free(&tops);
	return ok;
}

/* True if .ccsyncignore has taken a named folder out of the project, so the scan gave too much. */
static bool drop_ignored_folders(const struct push_scan *push)
{
	bool any = false;

	for (size_t i = 0; i < push->folders.count; i++) {
		struct record_row *row =
			record_find(push->observation->record, push->folders.items[i]);

		if (!strlist_has(&push->named, row->path) &&
			listing_find(&push->selection.entries, row->path) != NULL &&
			push_scan_newly_ignored(push, row)) {
			record_row_update(row, (struct record_event){.kind = RECORD_LEFT});
			any = true;
		}
	}
	return any;
}

bool push_scan_project(struct push_scan *push, struct error *err)
{
	const struct sync_options *options = push->observation->options;
	const struct strlist *const lists[] = {
		sync_options_settle(options) ? NULL : options->paths, options->also};

	for (size_t list = 0; list < COUNT_OF(lists); list++)
		for (size_t i = 0; lists[list] != NULL && i < lists[list]->count; i++)
			if (lists[list]->items[i][0] != '\0')
				strlist_add(&push->named, lists[list]->items[i]);
	return scan(push, err) && (!drop_ignored_folders(push) || scan(push, err));
}

bool push_scan_also(const struct push_scan *push, struct error *err)
{
	struct observation *o = push->observation;
	const struct strlist *also = o->options->also;
	struct selection extra = {0};
	bool missing = false;

	for (size_t i = 0; also != NULL && i < also->count; i++)
		missing = missing || listing_find(&push->selection.entries, also->items[i]) == NULL;

	const bool ok = !missing || selection_scan(&extra, o->trees[SIDE_LOCAL], also, NULL, err);
	if (ok)
		observe_scanned(o, &extra.entries);
	selection_free(&extra);
	return ok;
}
