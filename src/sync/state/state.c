/* Locking, reading and writing the files that push and pull keep for one remote. */
#include "sync/state/state.h"

#include <stdlib.h>

#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/sync/state/results.h"

/* The path of one of the files, or with "" of their folder. The caller frees it. */
static char *path_of(const struct sync_pair *pair, const char *name)
{
	return xasprintf("%s/" TREE_STATE "/remotes/%s%s%s", pair->root, pair->name,
		name[0] != '\0' ? "/" : "", name);
}

/* Removes the unfinished files of killed runs. Most can only be there if a journal is too. */
static bool sweep(const struct sync_state *state, const char *folder, struct error *err)
{
	state_file_sweep(folder, "*");
	if (state->journals[SIDE_LOCAL]->count + state->journals[SIDE_REMOTE]->count == 0)
		return true;
	state_file_sweep(state->chunk_folder, "*");
	return results_sweep(state->pair->root, err);
}

bool sync_state_open(
	struct sync_state *state, const struct sync_pair *pair, bool dry_run, struct error *err)
{
	static const char *const journal_names[SIDE_COUNT] = {
		[SIDE_LOCAL] = "pull.journal", [SIDE_REMOTE] = "push.journal"};
	char *folder = path_of(pair, ""), *lock_file = path_of(pair, "lock");

	*state = (struct sync_state){.pair = pair,
		.lock = -1,
		.chunk_folder = path_of(pair, "chunks"),
		.ownership = ownership_new(pair->checkout, pair->address)};

	bool ok = dry_run ||
		(file_make_folders(folder, 0700, err) && file_lock(lock_file, &state->lock, err));
	for (size_t side = 0; ok && side < SIDE_COUNT; side++) {
		char *file = path_of(pair, journal_names[side]);

		ok = journal_open(&state->journals[side], file, err);
		free(file);
	}
	ok = ok && (dry_run || sweep(state, folder, err));
	free(lock_file);
	free(folder);
	return ok;
}

void sync_state_close(struct sync_state *state)
{
	journal_free(state->journals[SIDE_LOCAL]);
	journal_free(state->journals[SIDE_REMOTE]);
	fd_close(&state->lock);
	ownership_free(&state->ownership);
	free(state->chunk_folder);
}

static bool is_pushed(const struct record_row *row)
{
	return row->history.pushed && record_row_is_stored(row);
}

static void list_pushed(const struct record *record, struct listing *listing)
{
	record_list(record, SIDE_REMOTE, is_pushed, listing);
	ownership_add_paths(listing);
}

bool sync_state_load_record(const struct sync_pair *pair, struct record *record, struct error *err)
{
	char *file = path_of(pair, "record");
	const bool ok = record_load(record, file, pair->address, err);

	free(file);
	return ok;
}

bool sync_state_load(struct sync_state *state, struct error *err)
{
	if (!sync_state_load_record(state->pair, &state->record, err))
		return false;
	list_pushed(&state->record, &state->remembered);
	return results_load(state->pair->root, &state->results, err);
}

void sync_state_unload(struct sync_state *state)
{
	listing_free(&state->results);
	listing_free(&state->result_edits);
	listing_free(&state->remembered);
	record_free(&state->record);
}

bool sync_state_is_result(const struct sync_state *state, const char *path)
{
	return listing_find(&state->results, path) != NULL;
}

void sync_state_set_result(struct sync_state *state, const char *path, struct hash version)
{
	results_add(&state->result_edits, path, version);
}

void sync_state_drop_result(struct sync_state *state, const char *path)
{
	(void)listing_add_path(&state->result_edits, path);
}

bool sync_state_save_results(struct sync_state *state, struct error *err)
{
	const bool ok = results_update(state->pair->root, &state->result_edits, err);

	listing_free(&state->result_edits);
	return ok;
}

bool sync_state_save(struct sync_state *state, struct error *err)
{
	char *file = path_of(state->pair, "record");
	const bool ok = sync_state_save_results(state, err) &&
		record_save(&state->record, file, state->pair->address, err);

	free(file);
	return ok;
}

/* It only saves time later, so its failure does not matter. */
void sync_state_tell_destination(const struct sync_state *state)
{
	struct listing pushed = {0};
	struct error ignored;

	list_pushed(&state->record, &pushed);
	(void)tree_remember(state->pair->remote, &state->remembered, &pushed, &ignored);
	listing_free(&pushed);
}
