/* The course of a push or pull. */
#include "ccsync/sync/round.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/sync/trash.h"
#include "ccsync/tree/local.h"

enum { ROUNDS = 3 };

static void plan(struct round *round)
{
	const struct sync_options *options = round->options;
	const struct plan_policy policy = {round->source, options->force,
		round->source == SIDE_LOCAL && !round->incomplete, options->defer_removals,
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

static bool apply(struct round *round, struct error *err)
{
	const bool pushing = round->source == SIDE_LOCAL;
	char *trash = trash_new_batch();
	struct changes changes = {0};
	struct error unsaved;

	steps_to_changes(round, &changes);

	const bool claims = changes.count > 0 || !round->owns;
	struct transfer transfer = {round->trees[round->source], round->trees[round->target],
		&changes, round->journals[round->target], round->chunks, trash,
		pushing && claims ? round->lease : NULL, round->options->meter, .durable = !pushing,
		.resend = true};
	bool ok = admit(round, &changes, err) && state_announce_results(round, err) &&
		state_store_ahead(round, err);

	if (ok) {
		state_disown_partials(round);
		ok = transfer_run(&transfer, err);
		round->report->content_bytes += transfer.content_bytes;
		round->report->wire_bytes += transfer.wire_bytes;
		steps_conclude(round, &transfer);
		free(changes.items);
		changes = (struct changes){0};
		if (ok && pushing && !round->owns) {
			marks_anchor(round);
			/* Any other mark is now a new push, even one of the same second. */
			round->record.rival = (struct hash){0};
		}
		if (ok && !round->again)
			trash_sweep_if_due(round->trees, &round->record.sweep_at);
		ok = state_store(round, ok ? err : &unsaved) && ok;
	}
	free(changes.items);
	free(trash);
	return ok;
}

static bool run_once(struct round *round, round_look *look, struct error *err)
{
	const double start = clock_elapsed();
	bool ok = state_load(round, err);

	ok = ok && look(round, err) && look_finish(round, err);
	log_verbose("compared %zu paths in %.3f s", round->record.count, clock_elapsed() - start);
	if (ok)
		plan(round);
	if (ok && round->options->dry_run)
		steps_conclude(round, NULL);
	else if (ok && (ok = apply(round, err)))
		state_tell_destination(round);
	free(round->steps);
	listing_free(&round->results);
	listing_free(&round->result_edits);
	listing_free(&round->remembered);
	record_free(&round->record);
	return ok;
}

bool round_run(const struct sync_pair *pair, const struct sync_options *options, enum side source,
	round_look *look, struct sync_report *report, struct error *err)
{
	struct round common = {pair, options, report, source, side_other(source),
		{local_tree_new(pair->root), pair->remote},
		xasprintf(LEASE_PREFIX "%s", pair->checkout), state_path(pair, "chunks")};
	int lock = -1;
	bool ok = state_open(&common, &lock, err), again = true;

	for (int number = 1; ok && again; number++) {
		struct round round = common;

		round.last = number == ROUNDS;
		report_keep_deeds(report);
		ok = run_once(&round, look, err);
		again = round.again;
	}
	ok = ok && (options->dry_run || journal_settle(common.journals[common.target], err));
	report_finish(report);
	journal_free(common.journals[SIDE_LOCAL]);
	journal_free(common.journals[SIDE_REMOTE]);
	fd_close(&lock);
	tree_free(common.trees[SIDE_LOCAL]);
	free(common.chunks);
	free(common.lease);
	return ok;
}
