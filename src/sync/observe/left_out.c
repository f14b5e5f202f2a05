/* Telling the user which paths a push does not send, and why. */
#include "sync/observe/left_out.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/missing.h"
#include "sync/report.h"

static bool is_named_within(const struct push_scan *push, const char *path)
{
	for (size_t i = 0; i < push->named.count; i++)
		if (path_below(push->named.items[i], path) != NULL)
			return true;
	return false;
}

static bool was_sent_by_name(const struct push_scan *push, const char *path)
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

void left_out_report(const struct push_scan *push)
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

void left_out_report_results(const struct push_scan *push)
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

bool left_out_check_named(const struct push_scan *push, struct error *err)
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
