/* Content that matches an intent of an interrupted run is ours, so it causes no false conflict. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/sync/round.h"

/* The newest intent that the entry fits; with `by_hash` unset, judging by type and size alone. */
static const struct note *matching_intent(
	const struct journal *journal, const struct entry *entry, bool by_hash)
{
	const struct note *match = NULL;

	for (size_t i = journal_find(journal, entry->path);
		i < journal->count && strcmp(journal->items[i].path, entry->path) == 0; i++) {
		const struct note *note = &journal->items[i];
		const enum entry_type type = note->stamp.type;

		if (note->kind != NOTE_INTENT || note->settled || type != entry->stamp.type ||
			(type == ENTRY_FILE && note->stamp.size != entry->stamp.size))
			continue;
		if (!by_hash || type == ENTRY_FOLDER ||
			(entry->hashed && hash_equal(entry->hash, note->hash)))
			match = note;
	}
	return match;
}

static bool hash_candidates(
	struct tree *tree, const struct journal *journal, struct listing *found, struct error *err)
{
	struct description *asked = xcalloc(found->count, sizeof(*asked));
	size_t count = 0;

	for (size_t i = 0; i < found->count; i++) {
		const struct entry *entry = &found->items[i];

		if (entry->stamp.type == ENTRY_FILE && !entry->hashed &&
			matching_intent(journal, entry, false) != NULL)
			asked[count++] = (struct description){entry->path, 0, WHOLE_FILE};
	}

	const bool ok = tree_describe(tree, asked, count, err);
	for (size_t i = 0; ok && i < count; i++) {
		struct entry *entry = listing_find(found, asked[i].path);

		entry->hash = asked[i].hash;
		entry->hashed = asked[i].fault == FAULT_NONE;
	}
	free(asked);
	return ok;
}

/* A move writes no temporary file. What it brought may have been made on either side. */
static bool was_moved(const struct journal *journal, const struct note *intent)
{
	for (const struct note *note = &journal->items[journal_find(journal, intent->path)];
		note < intent; note++)
		if (note->kind == NOTE_TEMPORARY && strcmp(note->run.text, intent->run.text) == 0)
			return false;
	return intent->stamp.type == ENTRY_FILE;
}

static void take_arrival(struct round *round, enum side target, struct record_row *row,
	const struct entry *entry, const struct note *intent)
{
	const enum side source = side_other(target);
	const struct seen source_seen = row->seen[source];

	record_observe(&round->record, &row->seen[target], entry);
	/* An intent whose outcome was stored after all must not undo what has happened since. */
	if (plan_is_base(row, target))
		return;
	row->seen[source] = (struct seen){intent->stamp, intent->hash};
	record_agree(row, source);
	row->seen[source] = source_seen;
	if (was_moved(round->journals[target], intent))
		row->flags &= ~(uint32_t)(ROW_MADE_HERE | ROW_MADE_THERE);
	if (source == SIDE_LOCAL && listing_find(&round->results, row->path) == NULL)
		row->flags |= ROW_SENT;
}

bool recover_intents(struct round *round, enum side target, struct error *err)
{
	const struct journal *journal = round->journals[target];
	struct listing found = {0};
	size_t cursor = 0;

	for (size_t i = 0; i < journal->count; i++) {
		const struct note *note = &journal->items[i];

		if (note->kind != NOTE_INTENT || note->settled)
			continue;

		const struct record_row *row = record_find(&round->record, note->path);
		*ARRAY_PUSH(&found) =
			row != NULL ? record_entry(row, target) : (struct entry){note->path};
	}
	listing_sort(&found);

	const bool ok = tree_stat(round->trees[target], &found, err) &&
		hash_candidates(round->trees[target], journal, &found, err);
	for (size_t i = 0; ok && i < found.count; i++) {
		const struct entry *entry = &found.items[i];
		const struct note *intent = matching_intent(journal, entry, true);

		if (intent != NULL)
			take_arrival(round, target,
				record_row(&round->record, entry->path, &cursor), entry, intent);
	}
	record_sort(&round->record);
	listing_free(&found);
	return ok;
}
