/* Which rows a push covers, and what it says of the paths that it leaves out. */
#include "sync/observe/observe_push.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/select/selection.h"
#include "sync/report.h"

struct push {
	struct observation *observation;
	struct selection selection;
	struct strlist named;               /* on the command line, in either way */
	struct strlist links;               /* of this machine, that earlier pushes followed */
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
	if (!out->final && report->sendable == NULL)
		report->sendable = arena_copy(&report->strings, out->path, strlen(out->path));
}

/* Once for each edit, since the record then holds the new stamp. */
static void report_edited_result(const struct push *push, const char *result)
{
	const struct listing_entry *now = listing_find(&push->selection.entries, result);
	const struct record_row *row =
		now != NULL ? record_find(push->observation->record, result) : NULL;
	const struct stamp *then = row != NULL ? &row->seen[SIDE_LOCAL].stamp : NULL;

	if (then != NULL && then->type == STAMP_FILE && now->stamp.type == STAMP_FILE &&
		(then->size != now->stamp.size || then->mtime_ns != now->stamp.mtime_ns) &&
		!selection_tracks(&push->selection, result) && !names_result(push, result))
		sync_report_add(push->observation->report,
			(struct sync_item){.outcome = SYNC_SKIPPED,
				.path = result,
				.detail = "pull created it; name it to push, or add it to git, to "
					  "send your edit",
				.type = STAMP_FILE,
				.size = now->stamp.size});
}

/* Reports what the user may expect to be sent, and is not. Before the record takes in the scan. */
static void report_left_out(const struct push *push)
{
	const struct observation *o = push->observation;
	const bool lists = o->report->first || (push->paths != NULL && o->options->only == NULL);

	for (size_t i = 0; i < push->selection.left_out.count; i++) {
		const struct selection_left_out *out = &push->selection.left_out.items[i];

		if (out->final && is_named_within(push, out->path))
			sync_report_add(o->report,
				(struct sync_item){.outcome = SYNC_SKIPPED,
					.path = out->path,
					.detail = out->why});
		else if (lists && !out->litter && !was_sent_by_name(push, out->path))
			list_left_out(o->report, out);
	}
	for (size_t i = 0; i < o->state->results.count; i++)
		report_edited_result(push, o->state->results.items[i].path);
}

static bool is_left_out(const struct selection *selection, const char *path)
{
	for (size_t i = 0; i < selection->left_out.count; i++)
		if (path_below(path, selection->left_out.items[i].path) != NULL)
			return true;
	return false;
}

/* A mistyped path stops the whole push. A watch that has begun goes on without one that went. */
static bool check_known(const struct push *push, struct error *err)
{
	const struct observation *o = push->observation;
	const struct strlist *paths = o->options->only == NULL ? o->options->paths : NULL;

	for (size_t i = 0; paths != NULL && i < paths->count; i++) {
		const char *path = paths->items[i];

		if (path[0] != '\0' && record_find(o->record, path) == NULL &&
			!is_left_out(&push->selection, path))
			return tree_error(o->trees[SIDE_LOCAL], FAULT_MISSING,
				o->options->dry_run ? "find" : "push", path, err);
	}
	return true;
}

/* ---- Which rows are active ---- */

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

static void classify_selected(struct push *push, struct record_row *row)
{
	const bool folder = row->seen[SIDE_LOCAL].stamp.type == STAMP_FOLDER;

	if (selection_tracks(&push->selection, row->path)) {
		row->run.tracked = true;
	} else if (sync_state_is_result(push->observation->state, row->path)) {
		row->run.result = true;
		if (!names_result(push, row->path))
			row->run.active = false;
	}
	if (is_behind_link(push, row->path) ||
		(push->named.count > 0 && selection_hides(&push->selection, row->path, folder)))
		row->run.needs_naming = true;
	record_row_update(row,
		(struct record_event){.kind = RECORD_SELECTED,
			.in_ignore_file = row->run.needs_naming &&
				selection_ccsyncignore_hides(&push->selection, row->path, folder)});
}

/* The way to stop keeping a named path up to date is to list it in .ccsyncignore. */
static bool is_newly_ignored(const struct push *push, const struct record_row *row)
{
	return !row->history.overrides_ignore &&
		selection_ccsyncignore_hides(
			&push->selection, row->path, row->base.type == STAMP_FOLDER);
}

/* A recorded path that the scan did not give was removed, or is ignored, or needed naming. */
static void classify_unselected(
	struct push *push, struct record_row *row, struct listing *unscanned)
{
	if (!(row->history.sent || row->history.named || row->history.pushed) ||
		!is_within_limits(push, row->path))
		return;

	const bool named = row->history.named || path_below_any(row->path, &push->links);
	if (named && !is_newly_ignored(push, row)) {
		*ARRAY_PUSH(unscanned) = record_row_entry(row, SIDE_LOCAL);
	} else if (named ||
		selection_hides(&push->selection, row->path, row->base.type == STAMP_FOLDER)) {
		row->run.ignored = true;
	} else if (!push->observation->incomplete) {
		record_row_update(
			row, (struct record_event){.kind = RECORD_SEEN_ABSENT, .side = SIDE_LOCAL});
		row->run.active = true;
	}
}

/* What was sent by name is kept up to date while it is here with the same type. */
static bool observe_named_earlier(
	struct observation *o, struct listing *unscanned, struct error *err)
{
	if (!tree_stat(o->trees[SIDE_LOCAL], unscanned, err))
		return false;
	for (size_t i = 0; i < unscanned->count; i++) {
		const struct listing_entry *entry = &unscanned->items[i];
		struct record_row *row = record_find(o->record, entry->path);

		record_observe(o->record, row, SIDE_LOCAL, entry);
		if (entry->stamp.type == row->base.type &&
			(row->base.type == STAMP_FILE || row->base.type == STAMP_LINK)) {
			row->run.active = true;
			row->run.scanned = true;
			strlist_add(&o->report->named, row->path);
		}
		record_row_update(row, (struct record_event){.kind = RECORD_NAMED_CHECKED});
		row->run.needs_naming = true;
	}
	return true;
}

/* Rows that are active only as parents were not scanned, if their folder is ignored or gone. */
static bool is_unscanned_parent(const struct record_row *row)
{
	return row->run.active && !row->run.scanned;
}

/* A parent that is not part of the push is made if need be, but never removed or replaced. */
static void mark_parents_only(const struct push *push)
{
	for (size_t i = 1; i < push->observation->record->count; i++) {
		struct record_row *row = &push->observation->record->items[i];
		const enum stamp_type type = row->seen[SIDE_LOCAL].stamp.type;

		if (row->run.active && type != STAMP_FOLDER && type != STAMP_UNKNOWN &&
			!(row->run.scanned && is_within_limits(push, row->path)))
			row->run.parent_only = true;
	}
}

static void forget_gone_results(struct push *push)
{
	struct observation *o = push->observation;

	for (size_t i = 0; o->whole_project && !o->incomplete && i < o->state->results.count; i++) {
		const char *path = o->state->results.items[i].path;
		char *absolute = NULL;
		struct stat st;

		/* One that an ignore rule hides is not worth a look. */
		if (listing_find(&push->selection.entries, path) == NULL &&
			!selection_hides(&push->selection, path, false) &&
			lstat(absolute = path_join(o->state->pair->root, path), &st) != 0)
			sync_state_set_result(o->state, path, false);
		free(absolute);
	}
}

static bool classify_rows(struct push *push, struct error *err)
{
	struct observation *o = push->observation;
	struct listing unscanned = {0};

	for (size_t i = 0; i < o->record->count; i++) {
		struct record_row *row = &o->record->items[i];

		if (row->path[0] == '\0')
			continue;
		if (row->history.followed_local)
			strlist_add(&push->links, row->path);
		if (row->run.active)
			classify_selected(push, row);
		else
			classify_unselected(push, row, &unscanned);
		row->run.scanned = row->run.active;
	}
	forget_gone_results(push);

	bool ok = observe_named_earlier(o, &unscanned, err);
	listing_free(&unscanned);
	record_find_or_add(o->record, "", &(size_t){0})->run.active = true;
	record_sort(o->record);
	record_link(o->record);
	ok = ok && observe_local(o, is_unscanned_parent, err);
	mark_parents_only(push);
	return ok;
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
	const struct strlist *const lists[] = {options->paths, options->also};

	for (size_t list = 0; list < COUNT_OF(lists); list++)
		for (size_t i = 0; lists[list] != NULL && i < lists[list]->count; i++)
			if (lists[list]->items[i][0] != '\0')
				strlist_add(&push->named, lists[list]->items[i]);
	if (!selection_scan(
		    &push->selection, o->trees[SIDE_LOCAL], options->paths, push->only, err))
		return false;
	report_left_out(push);
	observe_scanned(o, &push->selection.entries);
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
	struct listing known = {.remembered = true}, others = {0};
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
	strlist_free(&push.links);
	if (ok)
		record_list(record, SIDE_REMOTE,
			o->whole_project ? is_newly_active : record_row_is_active, &others);
	ok = ok && tree_stat_send(remote, &others, err);
	if (asked)
		ok = tree_stat_wait(remote, &known, ok ? err : &unreported) && ok;
	ok = ok && tree_stat_wait(remote, &others, err) &&
		ownership_read(&o->state->ownership, &known, record, err);
	if (ok) {
		observe_listed(record, SIDE_REMOTE, &known);
		observe_listed(record, SIDE_REMOTE, &others);
	}
	listing_free(&known);
	listing_free(&others);
	return ok;
}
