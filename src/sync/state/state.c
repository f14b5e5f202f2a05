/* The files that push and pull keep for one remote: when each is read, and when written. */
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/sync/round.h"
#include "ccsync/sync/state/results.h"

char *state_path(const struct sync_pair *pair, const char *name)
{
	return xasprintf("%s/" TREE_STATE "/remotes/%s%s%s", pair->root, pair->name,
		name[0] != '\0' ? "/" : "", name);
}

/* Removes the unfinished files of killed runs. Most can only be there if a journal is too. */
static bool sweep_state(const struct round *round, const char *folder, struct error *err)
{
	state_file_sweep(folder, "*");
	if (round->journals[SIDE_LOCAL]->count + round->journals[SIDE_REMOTE]->count == 0)
		return true;
	state_file_sweep(round->chunks, "*");
	return results_sweep(round->pair->root, err);
}

bool state_open(struct round *round, int *lock, struct error *err)
{
	static const char *const journal_names[SIDE_COUNT] = {"pull.journal", "push.journal"};
	char *folder = state_path(round->pair, "");
	char *lock_file = state_path(round->pair, "lock");
	bool ok = round->options->dry_run ||
		(file_make_folders(folder, 0700, err) && file_lock(lock_file, lock, err));

	for (size_t side = 0; ok && side < SIDE_COUNT; side++) {
		char *file = state_path(round->pair, journal_names[side]);

		ok = journal_open(&round->journals[side], file, err);
		free(file);
	}
	ok = ok && (round->options->dry_run || sweep_state(round, folder, err));
	free(lock_file);
	free(folder);
	return ok;
}

bool state_store(struct round *round, struct error *err)
{
	char *file = state_path(round->pair, "record");
	const bool ok = results_update(round->pair->root, &round->result_edits, err) &&
		record_save(&round->record, file, round->pair->address, err);

	listing_free(&round->result_edits);
	free(file);
	return ok;
}

static void list_pushed(const struct round *round, struct listing *listing)
{
	for (size_t i = 0; i < round->record.count; i++) {
		const struct record_row *row = &round->record.items[i];

		if ((row->flags & ROW_PUSHED) && record_keeps(row))
			*ARRAY_PUSH(listing) = record_entry(row, SIDE_REMOTE);
	}
	marks_add(listing);
}

bool state_load(struct round *round, struct error *err)
{
	char *file = state_path(round->pair, "record");
	struct journal *other = round->journals[round->source];
	bool ok = record_load(&round->record, file, round->pair->address, err) &&
		results_load(round->pair->root, &round->results, err);

	free(file);
	list_pushed(round, &round->remembered);
	look_follow(round, round->options->paths);
	ok = ok && recover_intents(round, SIDE_LOCAL, err) &&
		recover_intents(round, SIDE_REMOTE, err);
	/* The other direction's intents are now in the record, and must not outlive this run. */
	if (ok && !round->options->dry_run && other->count > 0)
		ok = state_store(round, err) && journal_settle(other, err);
	return ok;
}

bool state_announce_results(struct round *round, struct error *err)
{
	for (size_t i = 0; round->source == SIDE_REMOTE && i < round->record.count; i++) {
		struct record_row *row = &round->record.items[i];

		if (round->steps[i].action == ACTION_SEND && !(row->flags & ROW_SENT) &&
			row->seen[SIDE_LOCAL].stamp.type == ENTRY_ABSENT) {
			row->flags |= ROW_RESULT;
			listing_add_path(&round->result_edits, row->path)->stamp.type = ENTRY_FILE;
		}
	}

	const bool ok = results_update(round->pair->root, &round->result_edits, err);
	listing_free(&round->result_edits);
	return ok;
}

/*
 * What the push after a killed one could not find out again: which links were followed, what was
 * named, and that another checkout had pushed, since this one's lease replaces that mark.
 */
bool state_store_ahead(struct round *round, struct error *err)
{
	bool any = round->source == SIDE_LOCAL && round->report->other_checkout;

	for (size_t i = 1; round->source == SIDE_LOCAL && i < round->record.count; i++) {
		struct record_row *row = &round->record.items[i];
		const enum plan_action action = round->steps[i].action;
		const uint32_t news = record_followed(row) |
			(action == ACTION_SEND && record_is_named(row) ? ROW_NAMED : 0U);

		if ((action == ACTION_SEND || action == ACTION_AGREE) &&
			(news & ~row->flags) != 0) {
			row->flags |= news;
			any = true;
		}
	}
	return !any || state_store(round, err);
}

/* An interrupted push named this file, and only naming it again would send it. */
static bool awaits_naming(const struct round *round, const struct record_row *row)
{
	return round->source == SIDE_LOCAL && row != NULL &&
		(row->flags & (ROW_NAMED | ROW_ACTIVE | ROW_IGNORED)) == ROW_NAMED &&
		row->seen[SIDE_LOCAL].stamp.type == ENTRY_FILE;
}

void state_disown_partials(const struct round *round)
{
	const struct journal *journal = round->journals[round->target];
	const struct strlist *paths =
		round->options->only != NULL ? round->options->only : round->options->paths;

	for (size_t i = 0; i < journal->count; i++) {
		struct note *note = &journal->items[i];
		const struct record_row *row = record_find(&round->record, note->path);

		note->covered = !awaits_naming(round, row) &&
			(round->whole || (paths != NULL && path_below_any(note->path, paths)) ||
				(row != NULL && (row->flags & ROW_ACTIVE)));
	}
}

/* It only saves time later, so its failure does not matter. */
void state_tell_destination(struct round *round)
{
	struct listing pushed = {0};
	struct error ignored;

	list_pushed(round, &pushed);
	(void)tree_remember(round->trees[SIDE_REMOTE], &round->remembered, &pushed, &ignored);
	listing_free(&pushed);
}
