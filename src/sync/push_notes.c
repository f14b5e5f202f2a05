/* What a push says of the paths that it does not send. */
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/sync/push.h"

static bool is_named_within(const struct push *push, const char *path)
{
	for (size_t i = 0; i < push->named.count; i++)
		if (path_below(push->named.items[i], path) != NULL)
			return true;
	return false;
}

static bool was_sent_by_name(const struct push *push, const char *path)
{
	const struct record_row *row = record_find(&push->round->record, path);

	return row != NULL && (row->flags & ROW_NAMED) && row->base.type != ENTRY_ABSENT;
}

static void list_left_out(struct sync_report *report, const struct left_out *out)
{
	strlist_take(&report->left_out,
		xasprintf("%s%s%s (%s)", out->partly ? "part of " : "", out->path,
			out->folder ? "/" : "", out->why));
	if (!out->final && report->sendable == NULL)
		report->sendable = arena_copy(&report->strings, out->path, strlen(out->path));
}

/* Once for each edit, since the record then holds the new stamp. */
static void note_if_edited(const struct push *push, const char *result)
{
	const struct entry *now = listing_find(&push->selection.entries, result);
	const struct record_row *row =
		now != NULL ? record_find(&push->round->record, result) : NULL;
	const struct stamp *then = row != NULL ? &row->seen[SIDE_LOCAL].stamp : NULL;

	if (then != NULL && then->type == ENTRY_FILE && now->stamp.type == ENTRY_FILE &&
		(then->size != now->stamp.size || then->mtime_ns != now->stamp.mtime_ns) &&
		!selection_tracks(&push->selection, result) && !push_names_result(push, result))
		report_add(push->round->report,
			(struct sync_item){OUTCOME_SKIPPED, result,
				"pull created it; name it to push, or add it to git, to send your "
				"edit",
				ENTRY_FILE, now->stamp.size});
}

void push_note_left_out(const struct push *push)
{
	const struct round *round = push->round;
	const bool lists =
		round->report->first || (push->paths != NULL && round->options->only == NULL);

	for (size_t i = 0; i < push->selection.left_out.count; i++) {
		const struct left_out *out = &push->selection.left_out.items[i];

		if (out->final && is_named_within(push, out->path))
			report_add(round->report,
				(struct sync_item){OUTCOME_SKIPPED, out->path, out->why});
		else if (lists && !out->litter && !was_sent_by_name(push, out->path))
			list_left_out(round->report, out);
	}
	for (size_t i = 0; i < round->results.count; i++)
		note_if_edited(push, round->results.items[i].path);
}

static bool is_left_out(const struct selection *selection, const char *path)
{
	for (size_t i = 0; i < selection->left_out.count; i++)
		if (path_below(path, selection->left_out.items[i].path) != NULL)
			return true;
	return false;
}

/* A mistyped path must not pass for a push that had nothing to do. */
void push_note_unknown(const struct push *push)
{
	const struct round *round = push->round;

	for (size_t i = 0; push->paths != NULL && i < push->paths->count; i++) {
		const char *path = push->paths->items[i];

		if (record_find(&round->record, path) == NULL &&
			!is_left_out(&push->selection, path))
			report_fault(round->report, round->trees[SIDE_LOCAL], FAULT_MISSING,
				round->options->dry_run ? "find" : "push", path);
	}
}
