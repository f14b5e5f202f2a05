/* Comparing the intents in a journal with what the target holds. */
#include "sync/state/recover.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/tree/query.h"

/* The newest intent that the entry fits; with `by_hash` unset, judging by type and size alone. */
static const struct journal_note *matching_intent(
	const struct journal *journal, const struct listing_entry *entry, bool by_hash)
{
	const struct journal_note *match = NULL;

	for (size_t i = journal_find(journal, entry->path);
		journal_is_about(journal, i, entry->path); i++) {
		const struct journal_note *note = &journal->items[i];
		const enum stamp_type type = note->stamp.type;

		if (note->kind != JOURNAL_INTENT || note->settled || type != entry->stamp.type ||
			(type == STAMP_FILE && note->stamp.size != entry->stamp.size))
			continue;
		if (!by_hash || type == STAMP_FOLDER ||
			(entry->hashed && hash_equal(entry->hash, note->hash)))
			match = note;
	}
	return match;
}

static bool hash_candidates(
	struct tree *tree, const struct journal *journal, struct listing *found, struct error *err)
{
	struct tree_hash_requests requests = {0};

	for (size_t i = 0; i < found->count; i++) {
		struct listing_entry *entry = &found->items[i];

		if (entry->stamp.type == STAMP_FILE && !entry->hashed &&
			matching_intent(journal, entry, false) != NULL)
			*ARRAY_PUSH(&requests) = (struct tree_hash_request){.path = entry->path,
				.hash = &entry->hash,
				.hashed = &entry->hashed};
	}

	const bool ok = tree_hash_files(tree, &requests, err);
	free(requests.items);
	return ok;
}

/* A move writes no temporary file.  */
static bool was_moved(const struct journal *journal, const struct journal_note *intent)
{
	for (const struct journal_note *note = &journal->items[journal_find(journal, intent->path)];
		note < intent; note++)
		if (note->kind == JOURNAL_TEMPORARY &&
			strcmp(note->run.text, intent->run.text) == 0)
			return false;
	return intent->stamp.type == STAMP_FILE;
}

static void take_arrival(struct sync_state *state, enum side target, struct record_row *row,
	const struct listing_entry *entry, const struct journal_note *intent)
{
	const struct listing_entry written = {.stamp = intent->stamp, .hash = intent->hash};

	record_observe(&state->record, row, target, entry);
	record_row_update(row,
		(struct record_event){.kind = RECORD_RECOVERED,
			.source = side_other(target),
			.entry = &written,
			.moved = was_moved(state->journals[target], intent)});
}

bool recover_intents(
	struct sync_state *state, struct tree *tree, enum side target, struct error *err)
{
	const struct journal *journal = state->journals[target];
	struct listing found = {0};
	size_t cursor = 0;

	for (size_t i = 0; i < journal->count; i++) {
		const struct journal_note *note = &journal->items[i];

		if (note->kind != JOURNAL_INTENT || note->settled)
			continue;

		const struct record_row *row = record_find(&state->record, note->path);
		*ARRAY_PUSH(&found) = row != NULL ? record_row_entry(row, target)
						  : (struct listing_entry){.path = note->path};
	}
	listing_sort(&found);

	const bool ok = tree_stat(tree, &found, err) && hash_candidates(tree, journal, &found, err);
	for (size_t i = 0; ok && i < found.count; i++) {
		const struct listing_entry *entry = &found.items[i];
		const struct journal_note *intent = matching_intent(journal, entry, true);

		if (intent != NULL)
			take_arrival(state, target,
				record_find_or_add(&state->record, entry->path, &cursor), entry,
				intent);
	}
	record_sort(&state->record);
	listing_free(&found);
	return ok;
}
