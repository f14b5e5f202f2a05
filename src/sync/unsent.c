/* Compares a scan of the project with the record. */
#include "ccsync/sync/unsent.h"

#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/select/selection.h"
#include "ccsync/sync/state/results.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/query.h"
#include "sync/state/state.h"

enum { READ_BYTES_MAX = 64 << 20 }; /* for all files together */

struct search {
	struct tree *local;
	struct record record;
	struct listing results;
	struct selection selection;
	uint64_t read_bytes;
};

static bool has_base_content(
	struct search *s, const struct record_row *row, const struct listing_entry *entry)
{
	const struct record_seen *seen = &row->seen[SIDE_LOCAL];
	const bool untouched = seen->hashed && stamp_matches(&seen->stamp, &entry->stamp);
	const bool affordable = entry->stamp.size <= READ_BYTES_MAX - s->read_bytes;
	struct hash hash;
	struct error unreadable;

	if (untouched && !(seen->stamp.racy && affordable))
		return hash_equal(seen->hash, row->base.hash);
	if (!affordable)
		return false;
	s->read_bytes += entry->stamp.size;
	return tree_hash_file(s->local, entry->path, &hash, &unreadable) &&
		hash_equal(hash, row->base.hash);
}

static bool differs(
	struct search *s, const struct record_row *row, const struct listing_entry *entry)
{
	if (entry->stamp.type != row->base.type)
		return true;
	if (entry->stamp.type == STAMP_LINK)
		return !hash_equal(hash_of(entry->link, strlen(entry->link)), row->base.hash);
	return entry->stamp.size != row->base.size ||
		((entry->stamp.mode ^ row->base.mode[SIDE_LOCAL]) & S_IXUSR) != 0 ||
		!has_base_content(s, row, entry);
}

/* A result is sent only if it was edited, and only to where it came from. */
static bool is_unsent(struct search *s, const struct listing_entry *entry)
{
	const struct record_row *row = record_find(&s->record, entry->path);

	if (entry->stamp.type != STAMP_FILE && entry->stamp.type != STAMP_LINK)
		return false;
	if (row == NULL || row->base.type == STAMP_ABSENT)
		return listing_find(&s->results, entry->path) == NULL ||
			selection_tracks(&s->selection, entry->path);
	return differs(s, row, entry);
}

/* What the scan did not give was removed, or is ignored, or was sent by name. */
static bool add_unscanned(struct search *s, struct listing *unsent, struct error *err)
{
	struct listing others = {0};

	for (size_t i = 0; i < s->record.count; i++) {
		const struct record_row *row = &s->record.items[i];

		if (row->history.pushed && row->base.type != STAMP_FOLDER &&
			row->base.type != STAMP_ABSENT &&
			listing_find(&s->selection.entries, row->path) == NULL)
			(void)listing_add_path(&others, row->path);
	}

	const bool ok = tree_stat(s->local, &others, err);
	for (size_t i = 0; ok && i < others.count; i++) {
		const struct listing_entry *entry = &others.items[i];
		const struct record_history history = record_find(&s->record, entry->path)->history;

		if (entry->stamp.type == STAMP_ABSENT ? history.sent && !history.named
						      : is_unsent(s, entry))
			(void)listing_add_path(unsent, entry->path);
	}
	listing_free(&others);
	return ok;
}

static bool scan(struct search *s, struct error *err)
{
	struct strlist tops = {0};

	strlist_add(&tops, "");
	for (size_t i = 0; i < s->record.count; i++) {
		const struct record_row *row = &s->record.items[i];

		if (row->history.followed_local || row->history.pulled_through)
			strlist_add(&s->local->follow, row->path);
		if (row->history.joined)
			strlist_add(&tops, row->path);
	}

	const bool ok = selection_scan_quietly(&s->selection, s->local, &tops, NULL, err);
	strlist_free(&tops);
	return ok;
}

bool unsent_find(const struct sync_pair *pair, struct listing *unsent, struct error *err)
{
	struct search s = {.local = local_tree_new(pair->root)};
	const struct listing *entries = &s.selection.entries;
	const bool ok = sync_state_load_record(pair, &s.record, err) &&
		results_load(pair->root, &s.results, err) && scan(&s, err) &&
		add_unscanned(&s, unsent, err);

	for (size_t i = 0; ok && i < entries->count; i++)
		if (is_unsent(&s, &entries->items[i]))
			(void)listing_add_path(unsent, entries->items[i].path);
	listing_sort(unsent);
	selection_free(&s.selection);
	listing_free(&s.results);
	record_free(&s.record);
	tree_free(s.local);
	return ok;
}
