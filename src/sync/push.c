/* What a push looks at: the project's files, and what earlier pushes sent. */
#include "ccsync/sync/push.h"

#include <stdlib.h>

#include "ccsync/base/path.h"

static const struct strlist *limit_of(const struct strlist *paths)
{
	return paths != NULL && paths->count > 0 && !strlist_has(paths, "") ? paths : NULL;
}

static bool is_within(const char *path, const struct strlist *limit)
{
	return limit == NULL || path_below_any(path, limit);
}

bool push_names_result(const struct push *push, const char *path)
{
	for (size_t i = 0; i < push->named.count; i++) {
		const char *named = push->named.items[i];

		if (path_below(path, named) != NULL &&
			listing_find(&push->round->results, named) != NULL)
			return true;
	}
	return false;
}

static bool is_behind_link(const struct push *push, const char *path)
{
	const struct strlist *follow = &push->round->trees[SIDE_LOCAL]->follow;

	for (size_t i = 0; i < follow->count; i++) {
		const struct record_row *row = NULL;

		if (path_below(path, follow->items[i]) != NULL &&
			(row = record_find(&push->round->record, follow->items[i])) != NULL &&
			row->seen[SIDE_LOCAL].followed &&
			row->seen[SIDE_LOCAL].stamp.type == ENTRY_FOLDER)
			return true;
	}
	return false;
}

static void judge_selected(struct push *push, struct record_row *row)
{
	const bool folder = row->seen[SIDE_LOCAL].stamp.type == ENTRY_FOLDER;

	if (selection_tracks(&push->selection, row->path)) {
		row->flags |= ROW_TRACKED;
	} else if (listing_find(&push->round->results, row->path) != NULL) {
		row->flags |= ROW_RESULT;
		if (!push_names_result(push, row->path))
			row->flags &= ~(uint32_t)ROW_ACTIVE;
	}
	if (is_behind_link(push, row->path) ||
		(push->named.count > 0 && selection_hides(&push->selection, row->path, folder)))
		row->flags |= ROW_LIFTED;
	row->flags &= ~(uint32_t)ROW_UNBARRED;
	if ((row->flags & ROW_LIFTED) && selection_bars(&push->selection, row->path, folder))
		row->flags |= ROW_UNBARRED;
}

/* The way to stop keeping a named path up to date is to list it in .ccsyncignore. */
static bool is_newly_barred(const struct push *push, const struct record_row *row)
{
	return !(row->flags & ROW_UNBARRED) &&
		selection_bars(&push->selection, row->path, row->base.type == ENTRY_FOLDER);
}

/* A recorded path that the scan did not give was removed, or is ignored, or needed naming. */
static void judge_unselected(struct push *push, struct record_row *row, struct listing *unscanned)
{
	if (!(row->flags & (ROW_SENT | ROW_NAMED | ROW_PUSHED)) ||
		!is_within(row->path, push->paths) || !is_within(row->path, push->only))
		return;

	const bool named = (row->flags & ROW_NAMED) || path_below_any(row->path, &push->links);
	if (named && !is_newly_barred(push, row)) {
		*ARRAY_PUSH(unscanned) = record_entry(row, SIDE_LOCAL);
	} else if (named ||
		selection_hides(&push->selection, row->path, row->base.type == ENTRY_FOLDER)) {
		row->flags |= ROW_IGNORED;
	} else if (!push->round->incomplete) {
		row->seen[SIDE_LOCAL] = (struct seen){0};
		row->flags |= ROW_ACTIVE;
	}
}

/* What was sent by name is kept up to date while it is here with the same type. */
static bool look_at_unscanned(struct round *round, struct listing *unscanned, struct error *err)
{
	if (!tree_stat(round->trees[SIDE_LOCAL], unscanned, err))
		return false;
	for (size_t i = 0; i < unscanned->count; i++) {
		const struct entry *entry = &unscanned->items[i];
		struct record_row *row = record_find(&round->record, entry->path);

		record_observe(&round->record, &row->seen[SIDE_LOCAL], entry);
		if (entry->stamp.type == row->base.type &&
			(row->base.type == ENTRY_FILE || row->base.type == ENTRY_LINK)) {
			row->flags |= ROW_ACTIVE | ROW_SCANNED;
			strlist_add(&round->report->named, row->path);
		}
		if (entry->stamp.type == ENTRY_ABSENT && row->base.type == ENTRY_ABSENT)
			row->flags &= ~(uint32_t)ROW_NAMED;
		row->flags |= ROW_LIFTED;
	}
	return true;
}

/* Rows that are active only as parents were not scanned, if their folder is ignored or gone. */
static bool look_at_parents(struct push *push, struct error *err)
{
	struct round *round = push->round;
	struct listing parents = {0};

	for (size_t i = 0; i < round->record.count; i++) {
		const struct record_row *row = &round->record.items[i];

		if ((row->flags & (ROW_ACTIVE | ROW_SCANNED)) == ROW_ACTIVE)
			*ARRAY_PUSH(&parents) = record_entry(row, SIDE_LOCAL);
	}

	const bool ok = tree_stat(round->trees[SIDE_LOCAL], &parents, err) &&
		look_learn(round, SIDE_LOCAL, &parents, err);
	listing_free(&parents);
	return ok;
}

/* A parent that is not part of the push is made if need be, but never removed or replaced. */
static void mark_ways(const struct push *push)
{
	for (size_t i = 1; i < push->round->record.count; i++) {
		struct record_row *row = &push->round->record.items[i];
		const enum entry_type type = row->seen[SIDE_LOCAL].stamp.type;

		if ((row->flags & ROW_ACTIVE) && type != ENTRY_FOLDER && type != ENTRY_UNKNOWN &&
			!((row->flags & ROW_SCANNED) && is_within(row->path, push->paths) &&
				is_within(row->path, push->only)))
			row->flags |= ROW_ON_THE_WAY;
	}
}

static void forget_gone_results(struct push *push)
{
	struct round *round = push->round;

	for (size_t i = 0; round->whole && !round->incomplete && i < round->results.count; i++) {
		const char *path = round->results.items[i].path;
		char *whole = NULL;
		struct stat st;

		/* One that an ignore rule hides is not worth a look. */
		if (listing_find(&push->selection.entries, path) == NULL &&
			!selection_hides(&push->selection, path, false) &&
			lstat(whole = path_join(round->pair->root, path), &st) != 0)
			(void)listing_add_path(&round->result_edits, path);
		free(whole);
	}
}

static bool judge_rows(struct push *push, struct error *err)
{
	struct round *round = push->round;
	struct listing unscanned = {0};

	for (size_t i = 0; i < round->record.count; i++) {
		struct record_row *row = &round->record.items[i];

		if (row->path[0] == '\0')
			continue;
		if (row->flags & ROW_FOLLOWED_HERE)
			strlist_add(&push->links, row->path);
		if (row->flags & ROW_ACTIVE) {
			judge_selected(push, row);
		} else {
			judge_unselected(push, row, &unscanned);
		}
		row->flags |= row->flags & ROW_ACTIVE ? ROW_SCANNED : 0;
	}
	forget_gone_results(push);

	bool ok = look_at_unscanned(round, &unscanned, err);
	listing_free(&unscanned);
	record_row(&round->record, "", &(size_t){0})->flags |= ROW_ACTIVE;
	record_sort(&round->record);
	record_link(&round->record);
	ok = ok && look_at_parents(push, err);
	mark_ways(push);
	return ok;
}

static bool scan_also(struct push *push, const struct strlist *also, struct error *err)
{
	struct round *round = push->round;
	struct selection extra = {0};
	bool missing = false;

	for (size_t i = 0; also != NULL && i < also->count; i++)
		missing = missing || listing_find(&push->selection.entries, also->items[i]) == NULL;

	const bool ok =
		!missing || selection_scan(&extra, round->trees[SIDE_LOCAL], also, NULL, err);
	if (ok)
		look_take(round, SIDE_LOCAL, &extra.entries);
	selection_free(&extra);
	return ok;
}

static bool look_here(struct push *push, struct error *err)
{
	struct round *round = push->round;
	const struct sync_options *options = round->options;
	const struct strlist *const lists[] = {options->paths, options->also};

	for (size_t list = 0; list < COUNT_OF(lists); list++)
		for (size_t i = 0; lists[list] != NULL && i < lists[list]->count; i++)
			if (lists[list]->items[i][0] != '\0')
				strlist_add(&push->named, lists[list]->items[i]);
	if (!selection_scan(
		    &push->selection, round->trees[SIDE_LOCAL], options->paths, push->only, err))
		return false;
	push_note_left_out(push);
	look_take(round, SIDE_LOCAL, &push->selection.entries);
	push_note_unknown(push);
	return scan_also(push, options->also, err) && judge_rows(push, err);
}

static bool was_pushed_whole(const struct round *round)
{
	const struct record_row *root = record_find(&round->record, "");

	return root != NULL && (root->flags & ROW_PUSHED);
}

/* The destination is asked about the recorded paths first, and answers while the laptop scans. */
static bool look(struct round *round, struct error *err)
{
	struct push push = {round, .paths = limit_of(round->options->paths),
		.only = limit_of(round->options->only)};
	struct tree *there = round->trees[SIDE_REMOTE];
	struct listing known = {.remembered = true}, others = {0};

	round->whole = push.paths == NULL && push.only == NULL;
	look_list(round, SIDE_REMOTE, ROW_PUSHED, 0, &known);
	round->report->first = round->report->first || (round->whole && !was_pushed_whole(round));
	if (!round->whole)
		known.count = 0;
	marks_add(&known);

	const bool sent = tree_stat_send(there, &known, err);
	bool ok = sent && look_here(&push, err);
	struct error unheard;

	selection_free(&push.selection);
	strlist_free(&push.named);
	strlist_free(&push.links);
	if (ok)
		look_list(round, SIDE_REMOTE, ROW_ACTIVE, round->whole ? ROW_PUSHED : 0, &others);
	ok = ok && tree_stat_send(there, &others, err);
	if (sent)
		ok = tree_stat_wait(there, &known, ok ? err : &unheard) && ok;
	ok = ok && tree_stat_wait(there, &others, err) &&
		look_learn(round, SIDE_REMOTE, &known, err) &&
		look_learn(round, SIDE_REMOTE, &others, err);
	listing_free(&known);
	listing_free(&others);
	return ok;
}

bool sync_push(const struct sync_pair *pair, const struct sync_options *options,
	struct sync_report *report, struct error *err)
{
	return round_run(pair, options, SIDE_LOCAL, look, report, err);
}
