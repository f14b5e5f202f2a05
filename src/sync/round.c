/* The course of a push or pull, and the files that it keeps for one remote. */
#include "ccsync/sync/round.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/clock.h"
#include "ccsync/base/file.h"
#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/sync/results.h"
#include "ccsync/sync/stored.h"
#include "ccsync/sync/trash.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/query.h"

enum { ROUNDS = 3 };

char *round_state_path(const struct sync_pair *pair, const char *name)
{
	return xasprintf("%s/" TREE_STATE "/remotes/%s%s%s", pair->root, pair->name,
		name[0] != '\0' ? "/" : "", name);
}

static bool store(struct round *round, struct error *err)
{
	char *file = round_state_path(round->pair, "record");
	const bool ok = results_update(round->pair->root, &round->result_edits, err) &&
		record_save(&round->record, file, round->pair->address, err);

	listing_free(&round->result_edits);
	free(file);
	return ok;
}

static void list_pushed(const struct round *round, struct listing *listing)
{
	for (size_t i = 0; i < round->record.count; i++) {
		const struct row *row = &round->record.items[i];

		if ((row->flags & ROW_PUSHED) && record_keeps(row))
			*ARRAY_PUSH(listing) = record_entry(row, SIDE_THERE);
	}
	look_add_marks(listing);
}

static bool load(struct round *round, struct error *err)
{
	char *file = round_state_path(round->pair, "record");
	struct journal *other = round->journals[round->source];
	bool ok = record_load(&round->record, file, round->pair->address, err) &&
		results_load(round->pair->root, &round->results, err);

	free(file);
	list_pushed(round, &round->remembered);
	look_follow(round, round->options->paths);
	ok = ok && recover_intents(round, SIDE_HERE, err) &&
		recover_intents(round, SIDE_THERE, err);
	/* The other direction's intents are now in the record, and must not outlive this run. */
	if (ok && !round->options->dry_run && other->count > 0)
		ok = store(round, err) && journal_settle(other, err);
	return ok;
}

static void plan(struct round *round)
{
	const struct sync_options *options = round->options;
	const struct policy policy = {round->source, options->force,
		round->source == SIDE_HERE && !round->incomplete, options->defer_removals,
		options->delete_held, options->keep_held, options->max_size, clock_wall_seconds(),
		.may_wait = !round->last && !options->dry_run};

	round->steps = plan_make(&round->record, &policy);
}

/* What an interrupted run sent of a file takes up room already, and how much is not known. */
static bool was_begun(const struct journal *journal, const char *path)
{
	const size_t at = journal_find(journal, path);

	return at < journal->count && strcmp(journal->items[at].path, path) == 0;
}

static bool admit(const struct round *round, const struct changes *changes, struct error *err)
{
	uint64_t added = 0, freed = 0, files = 0;

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		const bool writes = (change->kind == CHANGE_FILE || change->kind == CHANGE_COPY) &&
			!was_begun(round->journals[round->target], change->path);

		added += writes ? change->size : 0;
		freed += writes && !change->trash ? MIN_OF(change->expect.size, change->size) : 0;
		files += (writes || change->kind == CHANGE_MKDIR || change->kind == CHANGE_LINK) &&
			change->expect.type == ENTRY_ABSENT;
	}
	return round->options->admit == NULL || (added == 0 && files == 0) ||
		round->options->admit(round->options->admit_context, added - freed, files, err);
}

/* So that no push, to any remote, sends back what a pull that is then killed had created. */
static bool announce_results(struct round *round, struct error *err)
{
	for (size_t i = 0; round->source == SIDE_THERE && i < round->record.count; i++) {
		struct row *row = &round->record.items[i];

		if (round->steps[i].action == ACTION_SEND && !(row->flags & ROW_SENT) &&
			row->seen[SIDE_HERE].stamp.type == ENTRY_ABSENT) {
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
static bool store_ahead(struct round *round, struct error *err)
{
	bool any = round->source == SIDE_HERE && round->report->other_checkout;

	for (size_t i = 1; round->source == SIDE_HERE && i < round->record.count; i++) {
		struct row *row = &round->record.items[i];
		const enum action action = round->steps[i].action;
		const uint32_t news = record_followed(row) |
			(action == ACTION_SEND && record_is_named(row) ? ROW_NAMED : 0U);

		if ((action == ACTION_SEND || action == ACTION_AGREE) &&
			(news & ~row->flags) != 0) {
			row->flags |= news;
			any = true;
		}
	}
	return !any || store(round, err);
}

/* An interrupted push named this file, and only naming it again would send it. */
static bool awaits_naming(const struct round *round, const struct row *row)
{
	return round->source == SIDE_HERE && row != NULL &&
		(row->flags & (ROW_NAMED | ROW_ACTIVE)) == ROW_NAMED &&
		row->seen[SIDE_HERE].stamp.type == ENTRY_FILE;
}

/* A partial file of a path that this run covers is resumed by it or never. */
static void disown_partials(const struct round *round)
{
	const struct journal *journal = round->journals[round->target];
	const struct strlist *paths =
		round->options->only != NULL ? round->options->only : round->options->paths;

	for (size_t i = 0; i < journal->count; i++) {
		struct note *note = &journal->items[i];
		const struct row *row = record_find(&round->record, note->path);

		note->covered = !awaits_naming(round, row) &&
			(round->whole || (paths != NULL && path_below_any(note->path, paths)) ||
				(row != NULL && (row->flags & ROW_ACTIVE)));
	}
}

/* The owner is a link. With an empty folder to lead to, it upsets no copy of the destination. */
static void anchor_owner(const struct round *round)
{
	char *path = path_join(TREE_STATE, round->lease);
	struct change folder = {CHANGE_MKDIR, path, .mode = 0777};
	struct error ignored;

	(void)tree_change(round->trees[SIDE_THERE], &(struct changes){&folder, 1}, &ignored);
	free(path);
}

static bool apply(struct round *round, struct error *err)
{
	const bool pushing = round->source == SIDE_HERE;
	char *trash = trash_new_batch();
	struct changes changes = {0};
	struct error unsaved;

	steps_to_changes(round, &changes);

	const bool claims = changes.count > 0 || !round->owns;
	struct transfer transfer = {round->trees[round->source], round->trees[round->target],
		&changes, round->journals[round->target], round->chunks, trash,
		pushing && claims ? round->lease : NULL, round->options->meter, .durable = !pushing,
		.resend = true};
	bool ok = admit(round, &changes, err) && announce_results(round, err) &&
		store_ahead(round, err);

	if (ok) {
		disown_partials(round);
		ok = transfer_run(&transfer, err);
		round->report->content_bytes += transfer.content_bytes;
		round->report->wire_bytes += transfer.wire_bytes;
		steps_conclude(round, &transfer);
		free(changes.items);
		changes = (struct changes){0};
		if (ok && pushing && !round->owns) {
			anchor_owner(round);
			/* Any other mark is now a new push, even one of the same second. */
			round->record.rival = (struct hash){0};
		}
		if (ok && !round->again)
			trash_sweep_if_due(round->trees, &round->record.sweep_at);
		ok = store(round, ok ? err : &unsaved) && ok;
	}
	free(changes.items);
	free(trash);
	return ok;
}

/* It only saves time later, so its failure does not matter. */
static void tell_destination(struct round *round)
{
	struct listing pushed = {0};
	struct error ignored;

	list_pushed(round, &pushed);
	(void)tree_remember(round->trees[SIDE_THERE], &round->remembered, &pushed, &ignored);
	listing_free(&pushed);
}

static bool run_once(struct round *round, round_look *look, struct error *err)
{
	const double start = clock_elapsed();
	bool ok = load(round, err);

	ok = ok && look(round, err) && look_finish(round, err);
	log_verbose("compared %zu paths in %.3f s", round->record.count, clock_elapsed() - start);
	if (ok)
		plan(round);
	if (ok && round->options->dry_run)
		steps_conclude(round, NULL);
	else if (ok && (ok = apply(round, err)))
		tell_destination(round);
	free(round->steps);
	listing_free(&round->results);
	listing_free(&round->result_edits);
	listing_free(&round->remembered);
	record_free(&round->record);
	return ok;
}

/* Removes the unfinished files of killed runs. Most can only be there if a journal is too. */
static bool sweep_state(const struct round *round, const char *folder, struct error *err)
{
	stored_sweep(folder, "*");
	if (round->journals[SIDE_HERE]->count + round->journals[SIDE_THERE]->count == 0)
		return true;
	stored_sweep(round->chunks, "*");
	return results_sweep(round->pair->root, err);
}

static bool open_state(struct round *round, int *lock, struct error *err)
{
	static const char *const journal_names[SIDE_COUNT] = {"pull.journal", "push.journal"};
	char *folder = round_state_path(round->pair, "");
	char *lock_file = round_state_path(round->pair, "lock");
	bool ok = round->options->dry_run ||
		(file_make_folders(folder, 0700, err) && file_lock(lock_file, lock, err));

	for (size_t side = 0; ok && side < SIDE_COUNT; side++) {
		char *file = round_state_path(round->pair, journal_names[side]);

		ok = journal_open(&round->journals[side], file, err);
		free(file);
	}
	ok = ok && (round->options->dry_run || sweep_state(round, folder, err));
	free(lock_file);
	free(folder);
	return ok;
}

bool round_run(const struct sync_pair *pair, const struct sync_options *options, enum side source,
	round_look *look, struct sync_report *report, struct error *err)
{
	struct round common = {pair, options, report, source, plan_other(source),
		{local_tree_new(pair->root), pair->remote},
		xasprintf(LEASE_PREFIX "%s", pair->checkout), round_state_path(pair, "chunks")};
	int lock = -1;
	bool ok = open_state(&common, &lock, err), again = true;

	for (int number = 1; ok && again; number++) {
		struct round round = common;

		round.last = number == ROUNDS;
		report_keep_deeds(report);
		ok = run_once(&round, look, err);
		again = round.again;
	}
	ok = ok && (options->dry_run || journal_settle(common.journals[common.target], err));
	report_finish(report);
	journal_free(common.journals[SIDE_HERE]);
	journal_free(common.journals[SIDE_THERE]);
	fd_close(&lock);
	tree_free(common.trees[SIDE_HERE]);
	free(common.chunks);
	free(common.lease);
	return ok;
}
