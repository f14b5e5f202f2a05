/* The paths are listed in a file that counts only while the pull has it locked. */
#include "sync/state/running_pull.h"

#include <stdlib.h>
#include <unistd.h>

#include "ccsync/os/file.h"

struct running_pull_row {
	struct hash digest; /* of the row as it was saved */
	bool written;       /* the pull means to change the path */
};

bool running_pull_begin(struct running_pull *pull, struct sync_state *state,
	const struct plan *plan, struct error *err)
{
	char *file = sync_state_path(state->pair, SYNC_STATE_PULL_PATHS);
	struct buf paths = {0};

	*pull = (struct running_pull){
		.lock = -1, .rows = xcalloc(state->record.count, sizeof(*pull->rows))};
	for (size_t i = 0; i < state->record.count; i++) {
		const struct record_row *row = &state->record.items[i];
		const enum plan_action action = plan->steps[i].action;

		pull->rows[i] = (struct running_pull_row){
			record_row_digest(row), action == PLAN_SEND || action == PLAN_MODE};
		if (pull->rows[i].written)
			buf_text(&paths, row->path);
	}

	const bool ok = sync_state_save(state, err) && file_lock(file, &pull->lock, err) &&
		((ftruncate(pull->lock, 0) == 0 && fd_write(pull->lock, paths.data, paths.len)) ||
			fault_errno_error(err, "write", file));
	if (ok) {
		fd_close(&state->lock);
	} else {
		fd_close(&pull->lock);
		free(pull->rows);
	}
	buf_free(&paths);
	free(file);
	return ok;
}

/* Where both changed a row, the pull's stands if it wrote the path; else the push saw it later. */
static void merge(const struct running_pull *pull, const struct record *ours, struct record *theirs)
{
	size_t cursor = 0;

	for (size_t i = 0; i < ours->count; i++) {
		const struct record_row *row = &ours->items[i];

		if (hash_equal(record_row_digest(row), pull->rows[i].digest))
			continue;

		struct record_row *other = record_find_or_add(theirs, row->path, &cursor);
		if (pull->rows[i].written ||
			hash_equal(record_row_digest(other), pull->rows[i].digest)) {
			const char *path = other->path;

			*other = *row;
			other->path = path;
			other->seen[SIDE_LOCAL].link = other->seen[SIDE_REMOTE].link = NULL;
		}
	}
	record_sort(theirs);
}

bool running_pull_end(struct running_pull *pull, struct sync_state *state, struct error *err)
{
	struct record theirs = {0};
	const bool ok =
		sync_state_lock(state, err) && sync_state_load_record(state->pair, &theirs, err);

	if (ok && theirs.count > 0 && !hash_equal(theirs.checksum, state->record.checksum)) {
		listing_free(&state->remembered);
		sync_state_list_pushed(&theirs, &state->remembered);
		merge(pull, &state->record, &theirs);
		record_free(&state->record);
		state->record = theirs;
	} else {
		record_free(&theirs);
	}
	(void)!ftruncate(pull->lock, 0);
	fd_close(&pull->lock);
	free(pull->rows);
	return ok;
}

bool running_pull_overlaps(const struct sync_state *state, const struct plan *plan)
{
	for (size_t i = 0; state->being_pulled.count > 0 && i < state->record.count; i++) {
		const struct plan_step *step = &plan->steps[i];
		const struct record_row *rows = state->record.items;

		if (step->action == PLAN_NONE || step->action == PLAN_AGREE ||
			step->action == PLAN_KEEP)
			continue;
		if (listing_find(&state->being_pulled, rows[i].path) != NULL ||
			(step->move &&
				listing_find(&state->being_pulled, rows[step->reuse].path) != NULL))
			return true;
	}
	return false;
}
