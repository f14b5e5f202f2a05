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

/* True if the file is the row's base, followed by what the intent's temporary file has there. */
static bool was_being_appended(struct tree *tree, const struct record_row *row,
	const struct journal_note *intent, struct listing_entry *entry)
{
	const uint64_t old = row->base.size, size = entry->stamp.size;

	if (intent->kind != JOURNAL_INTENT || intent->settled || size <= old ||
		size >= intent->stamp.size)
		return false;

	char *temporary = tree_temporary_name(entry->path, intent->run.text);
	struct tree_description parts[] = {
		{.path = entry->path, .length = old},
		{.path = entry->path, .offset = old, .length = size - old},
		{.path = temporary, .offset = old, .length = size - old},
		{.path = entry->path, .length = size},
	};
	struct error ignored;
	bool same = tree_describe(tree, parts, COUNT_OF(parts), &ignored) &&
		hash_equal(parts[0].hash, row->base.hash) &&
		hash_equal(parts[1].hash, parts[2].hash);

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		same = same && parts[i].fault == FAULT_NONE;
	if (same) {
		entry->hash = parts[3].hash;
		entry->hashed = true;
	}
	free(temporary);
	return same;
}

/* A pull that was killed while it appended left a true start of the cluster's file, and no edit. */
static const struct journal_note *partial_intent(
	const struct sync_state *state, struct tree *tree, struct listing_entry *entry)
{
	const struct journal *journal = state->journals[SIDE_LOCAL];
	const struct record_row *row = record_find(&state->record, entry->path);

	if (row == NULL || row->base.type != STAMP_FILE || entry->stamp.type != STAMP_FILE)
		return NULL;
	for (size_t i = journal_find(journal, entry->path);
		journal_is_about(journal, i, entry->path); i++)
		if (was_being_appended(tree, row, &journal->items[i], entry))
			return &journal->items[i];
	return NULL;
}

static void take_arrival(struct sync_state *state, enum side target, struct record_row *row,
	const struct listing_entry *entry, const struct journal_note *intent)
{
	struct listing_entry written = {.stamp = intent->stamp, .hash = intent->hash};

	if (entry->stamp.type == STAMP_FILE) {
		written.stamp.size = entry->stamp.size;
		written.hash = entry->hash;
	}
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
		struct listing_entry *entry = &found.items[i];
		const struct journal_note *intent = matching_intent(journal, entry, true);

		if (intent == NULL && target == SIDE_LOCAL)
			intent = partial_intent(state, tree, entry);
		if (intent != NULL)
			take_arrival(state, target,
				record_find_or_add(&state->record, entry->path, &cursor), entry,
				intent);
	}
	record_sort(&state->record);
	listing_free(&found);
	return ok;
}
