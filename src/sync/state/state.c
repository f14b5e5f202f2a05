/* Locking, reading and writing the files that push and pull keep for one remote. */
#include "sync/state/state.h"

#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/select/selection.h"
#include "ccsync/sync/state/results.h"

char *sync_state_path(const struct sync_pair *pair, const char *name)
{
	struct buf path = {0}, key = {0};

	buf_printf(&path, "%s/" TREE_STATE "/remotes/%s", pair->root, pair->name);
	if (pair->into != NULL) {
		const char *inside = path_below(pair->into, pair->root);

		buf_text(&key, inside != NULL ? inside : pair->into);
		buf_text(&key, pair->address);
		buf_printf(
			&path, "/" RESULTS_INTO "/%s", hash_hex(hash_of(key.data, key.len)).text);
		buf_free(&key);
	}
	if (name[0] != '\0')
		buf_printf(&path, "/%s", name);
	return buf_detach(&path);
}

static const char *find_copies(const struct sync_pair *pair)
{
	const char *inside = pair->into != NULL ? path_below(pair->into, pair->root) : NULL;

	return inside != NULL && selection_may_be_named(pair->root, inside) ? inside : NULL;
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

static bool take_lock(
	const struct sync_state *state, const char *name, int *lock, struct error *err)
{
	char *file = sync_state_path(state->pair, name);
	const bool ok = file_make_parents(file, 0700, err) && file_lock(file, lock, err);

	free(file);
	return ok;
}

bool sync_state_lock(struct sync_state *state, struct error *err)
{
	return take_lock(state, "lock", &state->lock, err);
}

/* The list counts only while its pull lives, which the lock on it shows. */
static bool read_being_pulled(struct sync_state *state, struct error *err)
{
	char *file = sync_state_path(state->pair, SYNC_STATE_PULL_PATHS);
	struct buf paths = {0};
	const char *path = NULL;
	int lock = -1;
	const bool ok = access(file, F_OK) != 0 || file_try_lock(file, &lock) ||
		file_read(&paths, file, STATE_FILE_BYTES_MAX, NULL, err);

	for (struct reader r = reader_of(&paths); reader_text(&r, &path);)
		(void)listing_add_path(&state->being_pulled, path);
	fd_close(&lock);
	buf_free(&paths);
	free(file);
	return ok;
}

static bool open_journal(struct sync_state *state, enum side target, struct error *err)
{
	char *file = sync_state_path(
		state->pair, target == SIDE_LOCAL ? "pull.journal" : "push.journal");
	const bool ok = journal_open(&state->journals[target], file, err);

	free(file);
	return ok;
}

bool sync_state_open(struct sync_state *state, const struct sync_pair *pair,
	enum sync_state_turn turn, struct error *err)
{
	char *folder = sync_state_path(pair, "");

	*state = (struct sync_state){.pair = pair,
		.lock = -1,
		.pull_lock = -1,
		.chunk_folder = sync_state_path(pair, "chunks"),
		.copies = find_copies(pair),
		.ownership = ownership_new(pair->checkout, pair->address)};

	bool ok = turn == SYNC_STATE_READ_ONLY ||
		((turn == SYNC_STATE_BESIDE_PULL ||
			 take_lock(state, "pull.lock", &state->pull_lock, err)) &&
			sync_state_lock(state, err) && read_being_pulled(state, err));
	ok = ok && open_journal(state, SIDE_LOCAL, err) && open_journal(state, SIDE_REMOTE, err) &&
		(turn == SYNC_STATE_READ_ONLY || state->being_pulled.count > 0 ||
			sweep(state, folder, err)) &&
		(turn == SYNC_STATE_READ_ONLY || state->copies == NULL ||
			results_note_copies(folder, state->copies, err));
	free(folder);
	return ok;
}

void sync_state_close(struct sync_state *state)
{
	journal_free(state->journals[SIDE_LOCAL]);
	journal_free(state->journals[SIDE_REMOTE]);
	fd_close(&state->lock);
	fd_close(&state->pull_lock);
	listing_free(&state->being_pulled);
	ownership_free(&state->ownership);
	free(state->chunk_folder);
}

static bool is_pushed(const struct record_row *row)
{
	return row->history.pushed && record_row_is_stored(row);
}

void sync_state_list_pushed(const struct record *record, struct listing *listing)
{
	record_list(record, SIDE_REMOTE, is_pushed, listing);
	ownership_add_paths(listing);
}

bool sync_state_load_record(const struct sync_pair *pair, struct record *record, struct error *err)
{
	char *file = sync_state_path(pair, "record");
	const bool ok = record_load(record, file, pair->address, err);

	free(file);
	return ok;
}

bool sync_state_load(struct sync_state *state, struct error *err)
{
	if (!sync_state_load_record(state->pair, &state->record, err))
		return false;
	sync_state_list_pushed(&state->record, &state->remembered);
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
	if (state->pair->into == NULL)
		return listing_find(&state->results, path) != NULL;

	/* Where nothing is listed, whatever the record does not know may have come from a cluster.
	 */
	char *copy = state->copies != NULL ? path_join(state->copies, path) : NULL;
	const bool found = copy == NULL || listing_find(&state->results, copy) != NULL;

	free(copy);
	return found;
}

/* A copy has no version, so no edit of it is pushed. The folders made to hold it count too. */
static void edit_copy(struct sync_state *state, const char *path, enum stamp_type type)
{
	char *copy = path_join(state->copies, path);
	char *above = path_join(state->pair->root, copy);

	listing_add_path(&state->result_edits, copy)->stamp.type = type;
	while (path[0] == '\0' && path_to_parent(above) && access(above, F_OK) != 0)
		listing_add_path(&state->result_edits, path_below(above, state->pair->root))
			->stamp.type = type;
	free(above);
	free(copy);
}

void sync_state_set_result(struct sync_state *state, const char *path, struct hash version)
{
	if (state->pair->into == NULL)
		results_add(&state->result_edits, path, version);
	else if (state->copies != NULL)
		edit_copy(state, path, STAMP_FILE);
}

void sync_state_drop_result(struct sync_state *state, const char *path)
{
	if (state->copies != NULL)
		edit_copy(state, path, STAMP_ABSENT);
	else if (state->pair->into == NULL && listing_find(&state->being_pulled, path) == NULL)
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
	char *file = sync_state_path(state->pair, "record");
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

	sync_state_list_pushed(&state->record, &pushed);
	(void)tree_remember(state->pair->remote, &state->remembered, &pushed, &ignored);
	listing_free(&pushed);
}
