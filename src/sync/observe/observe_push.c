/* Which rows a push covers, and what it says of the paths that it leaves out. */
#include "sync/observe/observe_push.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/select/selection.h"
#include "ccsync/sync/state/results.h"
#include "ccsync/tree/missing.h"
#include "sync/early_edits.h"
#include "sync/observe/changed_results.h"
#include "sync/observe/hash_needed.h"
#include "sync/report.h"

struct push {
	struct observation *observation;
	struct selection selection;
	struct strlist named;    /* to be sent, whatever hides them */
	struct strlist folders;  /* that earlier pushes named, and that are part of the project */
	struct strlist links;    /* of this machine, that a push or pull followed */
	struct strlist released; /* named to --delete or --keep, and outside the project */
	const struct strlist *paths, *only; /* NULL for no limit */
};

static const struct strlist *limit_of(const struct strlist *paths)
{
	return paths != NULL && paths->count > 0 && !strlist_has(paths, "") ? paths : NULL;
}

static bool is_within_limits(const struct push *push, const char *path)
{
	return (push->paths == NULL || path_below_any(path, push->paths)) &&
		(push->only == NULL || path_below_any(path, push->only));
}

/* Naming a folder that pull created names the results in it; naming any other folder does not. */
static bool names_result(const struct push *push, const char *path)
{
	for (size_t i = 0; i < push->named.count; i++) {
		const char *named = push->named.items[i];

		if (path_below(path, named) != NULL &&
			sync_state_is_result(push->observation->state, named))
			return true;
	}
	return false;
}

/* A result that push has sent is an ordinary file on that remote. */
static bool is_result(const struct push *push, const struct record_row *row)
{
	return !row->history.sent && sync_state_is_result(push->observation->state, row->path);
}

/* What `pull --into` wrote stays out even if git tracks it, as it does after `git add -A`. */
static bool is_copy(const struct push *push, const struct record_row *row)
{
	const struct listing_entry *result =
		listing_find(&push->observation->state->results, row->path);

	return result != NULL && !result->hashed && !row->history.sent;
}

/* ---- What is not sent ---- */

static bool is_named_within(const struct push *push, const char *path)
{
	for (size_t i = 0; i < push->named.count; i++)
		if (path_below(push->named.items[i], path) != NULL)
			return true;
	return false;
}

static bool was_sent_by_name(const struct push *push, const char *path)
{
	const struct record_row *row = record_find(push->observation->record, path);

	return row != NULL && row->history.named && row->base.type != STAMP_ABSENT;
}

static void list_left_out(struct sync_report *report, const struct selection_left_out *out)
{
	strlist_take(&report->left_out,
		xasprintf("%s%s%s (%s)", out->partly ? "part of " : "", out->path,
			out->folder ? "/" : "", out->why));
	if (out->final || out->built_in)
		return;
	if (out->folder)
		strlist_add(&report->ignored_folders, out->path);
	if (report->sendable == NULL)
		report->sendable = arena_copy(&report->strings, out->path, strlen(out->path));
}

/* Reports what the user may expect to be sent, and is not. Before the record takes in the scan. */
static void report_left_out(const struct push *push)
{
	const struct observation *o = push->observation;
	const bool lists = o->report->first ||
		(push->paths != NULL && push->named.count > 0 && o->options->only == NULL);

	for (size_t i = 0; i < push->selection.left_out.count; i++) {
		const struct selection_left_out *out = &push->selection.left_out.items[i];

		if (out->final && is_named_within(push, out->path))
			sync_report_add(o->report,
				(struct sync_item){.outcome = SYNC_SKIPPED,
					.path = out->path,
					.detail = out->why});
		else if ((lists || out->credential) && !out->litter &&
			!was_sent_by_name(push, out->path))
			list_left_out(o->report, out);
	}
}

/* A first push also names the results that this remote did not give, which may well be code. */
static void report_results_left_out(const struct push *push)
{
	const struct observation *o = push->observation;
	const char *top = NULL;

	for (size_t i = 0; o->report->first && i < o->record->count; i++) {
		const struct record_row *row = &o->record->items[i];

		if (!row->run.result || row->run.active || row->base.type != STAMP_ABSENT ||
			(top != NULL && path_below(row->path, top) != NULL))
			continue;
		top = row->path;
		strlist_take(&o->report->left_out,
			xasprintf("%s%s (pulled)", top,
				row->seen[SIDE_LOCAL].stamp.type == STAMP_FOLDER ? "/" : ""));
		if (o->report->sendable == NULL)
			o->report->sendable = arena_copy(&o->report->strings, top, strlen(top));
	}
}

static bool check_no_link_above(const struct observation *o, const char *path, struct error *err)
{
	char *above = xstrdup(path);
	const struct record_row *row = NULL;

	while (row == NULL && above[0] != '\0') {
		(void)path_to_parent(above);
		row = record_find(o->record, above);
	}
	free(above);
	return row == NULL || row->base.type != STAMP_LINK ||
		row->seen[SIDE_LOCAL].stamp.type != STAMP_LINK ||
		error_set(err, ERROR_FAILED, "`ccsync cp` copies what lies behind a symlink",
			"cannot push %s: it lies behind %s, which was pushed as a symlink", path,
			row->path);
}

/* A mistyped path stops the whole push. A watch that has begun goes on without one that went. */
static bool check_known(const struct push *push, struct error *err)
{
	const struct observation *o = push->observation;
	const struct strlist *paths = o->options->only == NULL ? o->options->paths : NULL;

	for (size_t i = 0; paths != NULL && i < paths->count; i++) {
		const char *path = paths->items[i];

		if (path[0] == '\0' || record_find(o->record, path) != NULL)
			continue;
		if (!check_no_link_above(o, path, err))
			return false;
		if (selection_find_left_out(&push->selection, path) == NULL) {
			(void)tree_error(o->trees[SIDE_LOCAL], FAULT_MISSING,
				o->options->dry_run ? "find" : "push", path, err);
			(void)missing_hint(o->trees[SIDE_LOCAL], path, err);
			return false;
		}
		if (sync_options_settle(o->options))
			sync_report_add(o->report,
				(struct sync_item){.outcome = SYNC_SKIPPED,
					.path = path,
					.detail = "it is ignored, and no push has sent it"});
	}
	return true;
}

/* ---- The rows that the scan gave ---- */

static bool is_behind_link(const struct push *push, const char *path)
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
static void classify_result(const struct push *push, struct record_row *row)
{
	const struct listing_entry *result =
		listing_find(&push->observation->state->results, row->path);

	row->run.result = true;
	row->run.active = names_result(push, row->path);
	row->run.active_if_edited = !row->run.active && row->base.type != STAMP_FOLDER &&
		row->base.type == row->seen[SIDE_LOCAL].stamp.type &&
		results_came_as(result, row->base.hash);
}

static void classify_selected(struct push *push, struct record_row *row)
{
	const enum stamp_type type = row->seen[SIDE_LOCAL].stamp.type;
	const bool folder = type == STAMP_FOLDER, behind_link = is_behind_link(push, row->path);
	const bool may_be_hidden = push->named.count > 0 || row->run.in_named_folder ||
		(folder && push->folders.count > 0);
	const bool joins = folder && (row->run.joins || strlist_has(&push->named, row->path)) &&
		(behind_link || selection_hides_folder(&push->selection, row->path));

	if (selection_tracks(&push->selection, row->path) && !is_copy(push, row))
		row->run.tracked = true;
	else if (is_result(push, row) && !(type == STAMP_FILE && row->base.type == STAMP_FOLDER))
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

/* The way to stop keeping a named path up to date is to list it in .ccsyncignore. */
static bool is_newly_ignored(const struct push *push, const struct record_row *row)
{
	return !row->history.overrides_ignore &&
		selection_ccsyncignore_hides(
			&push->selection, row->path, row->base.type == STAMP_FOLDER);
}

/* True if push looks after the path, or did until a rule hid it. */
static bool was_in_project(const struct record_row *row)
{
	const struct record_history history = row->history;

	return history.sent || history.named || history.pushed || history.joined || history.ignored;
}

/* Litter, environments and what .ccsyncignore hides were never meant to be on the cluster. */
static bool edit_would_matter(const struct push *push, const struct record_row *row)
{
	const struct selection_left_out *out = selection_find_left_out(&push->selection, row->path);

	return (row->base.type == STAMP_FILE || row->base.type == STAMP_LINK) &&
		!is_result(push, row) && (out == NULL || !(out->litter || out->final)) &&
		!selection_ccsyncignore_hides(&push->selection, row->path, false);
}

static bool is_link_here(const struct push *push, const char *path, bool to_folder)
{
	char *absolute = path_join(push->observation->state->pair->root, path);
	struct stat st;
	const bool link = lstat(absolute, &st) == 0 && S_ISLNK(st.st_mode) &&
		(!to_folder || (stat(absolute, &st) == 0 && S_ISDIR(st.st_mode)));

	free(absolute);
	return link;
}

/* A followed link that has been removed hides nothing any longer. */
static bool is_behind_standing_link(const struct push *push, const char *path)
{
	for (size_t i = 0; i < push->links.count; i++)
		if (path_below(path, push->links.items[i]) != NULL &&
			is_link_here(push, push->links.items[i], false))
			return true;
	return false;
}

static void follow_here(const struct push *push, const char *path)
{
	struct tree *local = push->observation->trees[SIDE_LOCAL];

	if (!tree_follows(local, path))
		strlist_add(&local->follow, path);
}

/* No scan goes through a link that a pull followed, yet an edit there counts like any other. */
static bool is_result_behind_link(struct push *push, const struct record_row *row)
{
	return row->base.type == STAMP_FILE && !row->history.named &&
		path_below_any(row->path, &push->links) && is_result(push, row) &&
		!selection_hides(&push->selection, row->path, false);
}

/* A recorded path that the scan did not give was removed, or is ignored, or needed naming. */
static void classify_unselected(
	struct push *push, struct record_row *row, struct listing *unscanned)
{
	const bool singled_out = push->observation->options->delete_held &&
		row->base.type != STAMP_FOLDER && strlist_has(&push->released, row->path) &&
		!is_result(push, row);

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
		row->history.joined || is_behind_standing_link(push, row->path);

	row->run.ignored = named ? is_newly_ignored(push, row) : hidden;
	/* An edit in an ignored folder holds the push, also once the folder is behind a link. */
	if (row->run.ignored && !named && row->base.type == STAMP_FOLDER &&
		is_link_here(push, row->path, true))
		follow_here(push, row->path);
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

/* --delete takes it for removed. --keep makes it the cluster's own. */
static void release(const struct push *push, struct record_row *row)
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
static void classify_named_earlier(const struct push *push, struct record_row *row)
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

static bool observe_unscanned(const struct push *push, struct listing *unscanned, struct error *err)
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
static void mark_parents(const struct push *push)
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
static bool may_be_arriving(const struct push *push, const struct listing_entry *result)
{
	char *parent = path_parent(result->path);
	const bool may = !result->hashed &&
		sync_state_is_result(push->observation->state, parent) &&
		listing_find(&push->selection.entries, parent) != NULL;

	free(parent);
	return may;
}

static void forget_gone_results(struct push *push)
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

static bool classify_rows(struct push *push, struct error *err)
{
	struct observation *o = push->observation;
	struct listing unscanned = {0};
	const char *named_folder = NULL;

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
	report_results_left_out(push);
	return ok;
}

/* ---- Scanning ---- */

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
static bool is_out_of_reach(const struct push *push, const char *folder)
{
	char *absolute = path_join(push->observation->state->pair->root, folder);
	const bool away = is_behind_standing_link(push, folder) && access(absolute, F_OK) != 0;

	free(absolute);
	return away;
}

/* A link here that a pull went through, or behind which a pulled folder has been moved since. */
static bool leads_to_pulled_files(const struct push *push, const struct record_row *row)
{
	return row->base.type == STAMP_FOLDER &&
		(row->history.pulled_through || is_result(push, row)) &&
		is_link_here(push, row->path, !row->history.pulled_through);
}

static void recall_named(struct push *push)
{
	const struct observation *o = push->observation;

	strlist_free(&push->links);
	strlist_free(&push->folders);
	for (size_t i = 0; i < o->record->count; i++) {
		struct record_row *row = &o->record->items[i];

		if (row->history.followed_local || leads_to_pulled_files(push, row)) {
			strlist_add(&push->links, row->path);
			follow_here(push, row->path);
		}
		row->run.in_named_folder = row->history.joined && !is_being_left(o, row->path) &&
			!is_out_of_reach(push, row->path);
		row->run.joins = row->run.needs_naming = row->run.in_named_folder;
		if (row->run.in_named_folder)
			strlist_add(&push->folders, row->path);
	}
}

/* The paths of --delete and --keep limit the scan, but lift no rule. */
static bool scan(struct push *push, struct error *err)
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
static bool drop_ignored_folders(const struct push *push)
{
	bool any = false;

	for (size_t i = 0; i < push->folders.count; i++) {
		struct record_row *row =
			record_find(push->observation->record, push->folders.items[i]);

		if (!strlist_has(&push->named, row->path) &&
			listing_find(&push->selection.entries, row->path) != NULL &&
			is_newly_ignored(push, row)) {
			record_row_update(row, (struct record_event){.kind = RECORD_LEFT});
			any = true;
		}
	}
	return any;
}

static void find_released(struct push *push)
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

static bool scan_also(struct push *push, const struct strlist *also, struct error *err)
{
	struct observation *o = push->observation;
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

static bool scan_project(struct push *push, struct error *err)
{
	struct observation *o = push->observation;
	const struct sync_options *options = o->options;
	const struct strlist *const lists[] = {
		sync_options_settle(options) ? NULL : options->paths, options->also};

	for (size_t list = 0; list < COUNT_OF(lists); list++)
		for (size_t i = 0; lists[list] != NULL && i < lists[list]->count; i++)
			if (lists[list]->items[i][0] != '\0')
				strlist_add(&push->named, lists[list]->items[i]);
	if (!scan(push, err) || (drop_ignored_folders(push) && !scan(push, err)))
		return false;
	report_left_out(push);
	observe_scanned(o, &push->selection.entries);
	find_released(push);
	return check_known(push, err) && scan_also(push, options->also, err) &&
		classify_rows(push, err);
}

/* ---- Both sides ---- */

static bool was_pushed(const struct record_row *row)
{
	return row != NULL && row->history.pushed;
}

static bool is_newly_active(const struct record_row *row)
{
	return row->run.active && !row->history.pushed;
}

/* The destination is asked about the recorded paths first, and answers while the laptop scans. */
bool observe_push(struct observation *o, struct error *err)
{
	struct record *record = o->record;
	struct push push = {.observation = o,
		.paths = limit_of(o->options->paths),
		.only = limit_of(o->options->only)};
	struct tree *remote = o->trees[SIDE_REMOTE];
	struct listing known = {.remembered = true}, others = {0}, results = {0};
	struct changes early = {0};
	struct error unreported;

	o->whole_project = push.paths == NULL && push.only == NULL;
	if (o->whole_project) {
		record_list(record, SIDE_REMOTE, was_pushed, &known);
		o->report->first = o->report->first || !was_pushed(record_find(record, ""));
	}
	ownership_add_paths(&known);

	const bool asked = tree_stat_send(remote, &known, err);
	bool ok = asked && scan_project(&push, err);

	selection_free(&push.selection);
	strlist_free(&push.named);
	strlist_free(&push.folders);
	strlist_free(&push.links);
	strlist_free(&push.released);
	if (ok) {
		record_list(record, SIDE_REMOTE,
			o->whole_project ? is_newly_active : record_row_is_active, &others);
		changed_results_list(record, &results);
	}
	ok = ok && tree_stat_send(remote, &others, err) && tree_stat_send(remote, &results, err) &&
		early_edits_send(o, &early, err);
	if (asked)
		ok = tree_stat_wait(remote, &known, ok ? err : &unreported) && ok;
	ok = ok && tree_stat_wait(remote, &others, err) && tree_stat_wait(remote, &results, err) &&
		ownership_read(&o->state->ownership, &known, record, err);
	if (ok) {
		observe_listed(record, SIDE_REMOTE, &known);
		observe_listed(record, SIDE_REMOTE, &others);
	}
	early_edits_finish(o, &early);
	ok = ok && changed_results_report(o, &results, err);
	listing_free(&results);
	listing_free(&known);
	listing_free(&others);
	return ok;
}
