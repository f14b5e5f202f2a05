/* Looking at both sides for a push. */
#include "sync/observe/observe_push.h"

#include "sync/early_edits.h"
#include "sync/observe/changed_results.h"
#include "sync/observe/left_out.h"
#include "sync/observe/push_rows.h"

static bool observe_project(struct push_scan *push, struct error *err)
{
	if (!push_scan_project(push, err))
		return false;
	left_out_report(push);
	observe_scanned(push->observation, &push->selection.entries);
	if (!left_out_check_named(push, err) || !push_scan_also(push, err) ||
		!push_rows_classify(push, err))
		return false;
	left_out_report_results(push);
	return true;
}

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
	struct push_scan push = push_scan_new(o);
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
	bool ok = asked && observe_project(&push, err);

	push_scan_free(&push);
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
