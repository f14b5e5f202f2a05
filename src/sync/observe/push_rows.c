/* The rules for each row of a push: ordinary, named, ignored, a result, or removed. */
#include "sync/observe/push_rows.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/sync/state/results.h"
#include "sync/observe/hash_needed.h"
#include "sync/report.h"

/* ---- The rows that the scan gave ---- */

/* Naming a folder that pull created names the results in it; naming any other folder does not. */
static bool names_result(const struct push_scan *push, const char *path)
{
	for (size_t i = 0; i < push->named.count; i++) {
		const char *named = push->named.items[i];

		if (path_below(path, named) != NULL &&
			sync_state_is_result(push->observation->state, named))
			return true;
	}
	return false;
}

/* What `pull --into` wrote stays out even if git tracks it, as it does after `git add -A`. */
static bool is_copy(const struct push_scan *push, const struct record_row *row)
{
	const struct listing_entry *result =
		listing_find(&push->observation->state->results, row->path);

	return result != NULL && !result->hashed && !row->history.sent;
}

static bool is_behind_link(const struct push_scan *push, const char *path)
{
	const struct strlist *follow = &push->observation->trees[SIDE_LOCAL]->follow;

	for (size_t i = 0; i < follow->count; i++) {
		const struct record_row *row = NULL;

		if (path_below(path, follow->items[i]) != NULL &&
			(row = record_find(push->observation->record, follow->items[i])) != NULL &&
			row->seen[SIDE_LOCAL].followed &&
			row->seen[SIDE_LOCAL].stamp.type == STAMP_FOLDER)
			return true;
	}
	return false;
}

/* A result that is not named is sent only if it was edited, and only to where it came from. */
static void classify_result(const struct push_scan *push, struct record_row *row)
{
	const struct listing_entry *result =
		listing_find(&push->observation->state->results, row->path);

	row->run.result = true;
	row->run.active = names_result(push, row->path);
	row->run.active_if_edited = !row->run.active && row->base.type != STAMP_FOLDER &&
		row->base.type == row->seen[SIDE_LOCAL].stamp.type &&
		results_came_as(result, row->base.hash);
}

static void classify_selected(struct push_scan *push, struct record_row *row)
{
	const enum stamp_type type = row->seen[SIDE_LOCAL].stamp.type;
	const bool folder = type == STAMP_FOLDER, behind_link = is_behind_link(push, row->path);
	const bool may_be_hidden = push->named.count > 0 || row->run.in_named_folder ||
		(folder && push->folders.count > 0);
	const bool joins = folder && (row->run.joins || strlist_has(&push->named, row->path)) &&
		(behind_link || selection_hides_folder(&push->selection, row->path));

	if (selection_tracks(&push->selection, row->path) && !is_copy(push, row))
		row->run.tracked = true;
	else if (push_scan_is_result(push, row) &&
		!(type == STAMP_FILE && row->base.type == STAMP_FOLDER))
		classify_result(push, row);
	row->run.needs_naming = behind_link || joins ||
		(may_be_hidden && selection_hides(&push->selection, row->path, folder));
	/* A hidden result that is named itself is kept up to date, like any named file. */
	if (!folder && row->run.needs_naming && strlist_has(&push->named, row->path))
		row->run.result = false;
	row->run.named_link = type == STAMP_LINK && row->run.needs_naming &&
		path_below_any(row->path, &push->named);
	record_row_update(row,
		(struct record_event){.kind = RECORD_SELECTED,
			.in_ignore_file = row->run.needs_naming &&
				selection_ccsyncignore_hides(&push->selection, row->path, folder)});
	row->run.joins = joins;
	if (joins)
		strlist_add(&push->observation->report->named, row->path);
}

/* ---- The rows that it did not ---- */

static bool is_within_limits(const struct push_scan *push, const char *path)
{
	return (push->paths == NULL || path_below_any(path, push->paths)) &&
		(push->only == NULL || path_below_any(path, push->only));
}

/* True if push looks after the path, or did until a rule hid it. */
static bool was_in_project(const struct record_row *row)
{
	const struct record_history history = row->history;

	return history.sent || history.named || history.pushed || history.joined || history.ignored;
}

/* Litter, environments and what .ccsyncignore hides were never meant to be on the cluster. */
static bool edit_would_matter(const struct push_scan *push, const struct record_row *row)
{
	const struct selection_left_out *out = selection_find_left_out(&push->selection, row->path);

	return (row->base.type == STAMP_FILE || row->base.type == STAMP_LINK) &&
		!push_scan_is_result(push, row) && (out == NULL || !(out->litter || out->final)) &&
		!selection_ccsyncignore_hides(&push->selection, row->path, false);
}

/* No scan goes through a link that a pull followed, yet an edit there counts like any other. */
static bool is_result_behind_link(struct push_scan *push, const struct record_row *row)
{
	return row->base.type == STAMP_FILE && !row->history.named &&
		path_below_any(row->path, &push->links) && push_scan_is_result(push, row) &&
		!selection_hides(&push->selection, row->path, false);
}

/* A recorded path that the scan did not give was removed, or is ignored, or needed naming. */
static void classify_unselected(
	struct push_scan *push, struct record_row *row, struct listing *unscanned)
{
	const bool singled_out = push->observation->options->delete_held &&
		row->base.type != STAMP_FOLDER && strlist_has(&push->released, row->path) &&
		!push_scan_is_result(push, row);

	if (!is_within_limits(push, row->path))
		return;
	if (is_result_behind_link(push, row)) {
		row->run.result = true;
		*ARRAY_PUSH(unscanned) = record_row_entry(row, SIDE_LOCAL);
		return;
	}
	if (!was_in_project(row) && !singled_out)
		return;

	const bool hidden =
		selection_hides(&push->selection, row->path, row->base.type == STAMP_FOLDER);
	/* A named file that no rule hides any longer is an ordinary one. */
	const bool named =
		(row->history.named &&
			(hidden || row->base.type != STAMP_FILE || row->run.in_named_folder)) ||
		row->history.joined || push_scan_behind_link(push, row->path);

	row->run.ignored = named ? push_scan_newly_ignored(push, row) : hidden;
	/* An edit in an ignored folder holds the push, also once the folder is behind a link. */
	if (row->run.ignored && !named && row->base.type == STAMP_FOLDER &&
		push_scan_is_link(push, row->path, true))
		push_scan_follow(push, row->path);
	if (named || row->run.ignored) {
		if (!row->run.ignored || edit_would_matter(push, row) ||
			path_below_any(row->path, &push->released))
			*ARRAY_PUSH(unscanned) = record_row_entry(row, SIDE_LOCAL);
	} else if (!push->observation->incomplete) {
		record_row_update(
			row, (struct record_event){.kind = RECORD_SEEN_ABSENT, .side = SIDE_LOCAL});
		row->run.active = true;
	}
}

static void report_left(const struct observation *o, const struct record_row *row)
{
	sync_report_add(o->report,
		(struct sync_item){.outcome = SYNC_LEFT,
			.path = row->path,
			.type = row->base.type,
			.size = row->base.size,
			.ignored = true});
}

static void find_released(struct push_scan *push)
{
	const struct sync_options *options = push->observation->options;
	const struct strlist *paths = sync_options_settle(options) ? options->paths : NULL;

	for (size_t i = 0; paths != NULL && i < paths->count; i++) {
		const char *path = paths->items[i];
		const struct record_row *row = record_find(push->observation->record, path);

		if (path[0] == '\0' || row == NULL ||
			(row->run.active && path_below_any(path, &push->folders)))
			continue;
		if (path_below_any(path, &push->links) ||
			(row->base.type == STAMP_FOLDER
					? selection_hides_folder(&push->selection, path)
					: selection_hides(&push->selection, path, false)))
			strlist_add(&push->released, path);
		/* The scan still gives a named folder in which git tracks something. */
		if (row->run.active && row->history.joined)
			report_left(push->observation, row);
	}
}

/* --delete takes it for removed. --keep makes it the cluster's own. */
static void release(const struct push_scan *push, struct record_row *row)
{
	const struct observation *o = push->observation;

	row->run.ignored = false;
	if (o->options->delete_held) {
		record_row_update(
			row, (struct record_event){.kind = RECORD_SEEN_ABSENT, .side = SIDE_LOCAL});
		row->run.unwanted = row->run.active = true;
		return;
	}
	if (strlist_has(&push->released, row->path))
		report_left(o, row);
	record_row_update(row, (struct record_event){.kind = RECORD_LEFT});
}

/* A file that was sent by name is kept up to date while it is here, and a link in its place told.
 */
static void classify_named_earlier(const struct push_scan *push, struct record_row *row)
{
	const enum stamp_type here = row->seen[SIDE_LOCAL].stamp.type, base = row->base.type;

	if ((here == STAMP_FILE && (base == STAMP_FILE || base == STAMP_LINK)) ||
		(here == STAMP_LINK &&
			(base == STAMP_LINK ||
				(base == STAMP_FILE && !row->history.followed_local)))) {
		row->run.active = true;
		strlist_add(&push->observation->report->named, row->path);
	}
	record_row_update(row, (struct record_event){.kind = RECORD_NAMED_CHECKED});
}

static bool observe_unscanned(
	const struct push_scan *push, struct listing *unscanned, struct error *err)
{
	struct observation *o = push->observation;

	if (!tree_stat(o->trees[SIDE_LOCAL], unscanned, err))
		return false;
	for (size_t i = 0; i < unscanned->count; i++) {
		const struct listing_entry *entry = &unscanned->items[i];
		struct record_row *row = record_find(o->record, entry->path);
		const bool gone = entry->stamp.type == STAMP_ABSENT;

		record_observe(o->record, row, SIDE_LOCAL, entry);
		row->run.needs_naming = !row->run.ignored;
		if (row->run.result)
			classify_result(push, row);
		else if (gone && row->run.in_named_folder && !row->run.ignored)
			row->run.active = true;
		else if (path_below_any(row->path, &push->released))
			release(push, row);
		else if (row->run.ignored)
			row->run.active_if_edited = !gone;
		else
			classify_named_earlier(push, row);
		row->run.scanned = row->run.active;
	}
	return true;
}

/* ---- All rows ---- */

/* A file that cannot be read counts as edited only if its size says so. */
static bool was_edited(const struct record_row *row)
{
	const struct record_seen *here = &row->seen[SIDE_LOCAL];

	return here->stamp.type != row->base.type ||
		(here->hashed ? !hash_equal(here->hash, row->base.hash)
			      : here->stamp.size != row->base.size) ||
		(row->run.result && ((here->stamp.mode ^ row->base.mode[SIDE_LOCAL]) & S_IXUSR));
}

/* Results and ignored files cost the cluster nothing, unless they were edited here. */
static bool activate_edited(const struct observation *o, struct error *err)
{
	struct record *record = o->record;

	for (size_t i = 0; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		if (row->run.active_if_edited && o->options->checksum &&
			row->seen[SIDE_LOCAL].stamp.type == STAMP_FILE)
			record_row_update(row,
				(struct record_event){.kind = RECORD_HASHED,
					.side = SIDE_LOCAL,
					.entry = &(struct listing_entry){0}});
		row->run.wants_hash = row->run.active_if_edited && !was_edited(row);
	}
	if (!hash_wanted(record, o->trees[SIDE_LOCAL], SIDE_LOCAL, err))
		return false;
	for (size_t i = 0; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		if (row->run.active_if_edited && was_edited(row)) {
			row->run.active = row->run.scanned = true;
			row->run.result = false;
		}
	}
	return true;
}

/* Rows that are active only as parents were not scanned, if their folder is ignored or gone. */
static bool is_unscanned_parent(const struct record_row *row)
{
	return row->run.active && !row->run.scanned;
}

/* A parent that is not part of the push is made if need be, but never removed or replaced. */
static void mark_parents(const struct push_scan *push)
{
	struct record_row *rows = push->observation->record->items;

	for (size_t i = push->observation->record->count; i-- > 1;) {
		struct record_row *row = &rows[i];
		const enum stamp_type type = row->seen[SIDE_LOCAL].stamp.type;

		if (row->run.active && type != STAMP_FOLDER && type != STAMP_UNKNOWN &&
			!(row->run.scanned && is_within_limits(push, row->path)))
			row->run.parent_only = true;
		if (row->run.active && !row->run.ignored && !row->run.unwanted)
			rows[row->parent].run.ignored = false;
	}
}

/* No lock shows what a pull into another folder is writing, but it makes its folders first. */
static bool may_be_arriving(const struct push_scan *push, const struct listing_entry *result)
{
	char *parent = path_parent(result->path);
	const bool may = !result->hashed &&
		sync_state_is_result(push->observation->state, parent) &&
		listing_find(&push->selection.entries, parent) != NULL;

	free(parent);
	return may;
}

static void forget_gone_results(struct push_scan *push)
{
	struct observation *o = push->observation;

	for (size_t i = 0; o->whole_project && !o->incomplete && i < o->state->results.count; i++) {
		const char *path = o->state->results.items[i].path;
		char *absolute = NULL;
		struct stat st;

		/* One that an ignore rule hides, or that lies behind a link, is not worth a look.
		 */
		if (listing_find(&push->selection.entries, path) == NULL &&
			!path_below_any(path, &push->links) &&
			!selection_hides(&push->selection, path, false) &&
			!may_be_arriving(push, &o->state->results.items[i]) &&
			lstat(absolute = path_join(o->state->pair->root, path), &st) != 0)
			sync_state_drop_result(o->state, path);
		free(absolute);
	}
}

bool push_rows_classify(struct push_scan *push, struct error *err)
{
	struct observation *o = push->observation;
	struct listing unscanned = {0};
	const char *named_folder = NULL;

	find_released(push);
	for (size_t i = 0; i < o->record->count; i++) {
		struct record_row *row = &o->record->items[i];

		if (row->path[0] == '\0')
			continue;
		if (named_folder == NULL || path_below(row->path, named_folder) == NULL)
			named_folder = row->run.in_named_folder ? row->path : NULL;
		row->run.in_named_folder = named_folder != NULL;
		if (row->run.active)
			classify_selected(push, row);
		else
			classify_unselected(push, row, &unscanned);
		row->run.scanned = row->run.active;
	}
	forget_gone_results(push);

	bool ok = observe_unscanned(push, &unscanned, err) && activate_edited(o, err);
	listing_free(&unscanned);
	record_find_or_add(o->record, "", &(size_t){0})->run.active = true;
	record_sort(o->record);
	record_link(o->record);
	ok = ok && observe_local(o, is_unscanned_parent, err);
	mark_parents(push);
	return ok;
}
