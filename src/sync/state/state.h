/*
 * What push and pull keep on this machine for one remote, in .ccsync/remotes/NAME/. A pull into
 * another folder has the same files in into/HASH/ there.
 */
#pragma once

#include "ccsync/sync/sync.h"
#include "ccsync/transfer/journal.h"
#include "sync/state/ownership.h"

#define SYNC_STATE_PULL_PATHS "pull-paths.lock"

enum sync_state_turn {
	SYNC_STATE_READ_ONLY,   /* a dry run, which takes no lock */
	SYNC_STATE_BESIDE_PULL, /* a push, which may run while a pull transfers */
	SYNC_STATE_AFTER_PULL,  /* a pull, or a push of what one is writing */
};

struct sync_state {
	/* From sync_state_open, for all rounds. */
	const struct sync_pair *pair;
	int lock, pull_lock;
	struct listing being_pulled; /* sorted; what a pull that runs beside this push is writing */
	char *chunk_folder;
	const char
		*copies; /* `pair->into` as a path of the project, if a push could send from it */
	struct journal *journals[SIDE_COUNT]; /* by the side that they write to */
	struct ownership ownership;
	/* From sync_state_load, for one round. */
	struct record record;
	struct listing results;
	struct listing result_edits; /* for results_update */
	struct listing remembered;   /* what the last run told the destination to expect */
};

/* The path of one of the files, or with "" of their folder. The caller frees it. */
char *sync_state_path(const struct sync_pair *pair, const char *name);

/* Waits for its turn, and opens the journals. Close it even if this fails. */
bool sync_state_open(struct sync_state *state, const struct sync_pair *pair,
	enum sync_state_turn turn, struct error *err);
void sync_state_close(struct sync_state *state);
/* Takes `lock` again. */
bool sync_state_lock(struct sync_state *state, struct error *err);

/* Reads the record and the results. */
bool sync_state_load(struct sync_state *state, struct error *err);
void sync_state_unload(struct sync_state *state);
/* Reads only the record, without the lock. */
bool sync_state_load_record(const struct sync_pair *pair, struct record *record, struct error *err);

bool sync_state_is_result(const struct sync_state *state, const char *path);
/* These edits count from the next save. */
void sync_state_set_result(struct sync_state *state, const char *path, struct hash version);
void sync_state_drop_result(struct sync_state *state, const char *path);

bool sync_state_save_results(struct sync_state *state, struct error *err);
/* The results and the record. */
bool sync_state_save(struct sync_state *state, struct error *err);
/* Adds the paths that the next push will ask about. The listing borrows them. */
void sync_state_list_pushed(const struct record *record, struct listing *listing);
/* Tells the destination which paths the next push will ask about. */
void sync_state_tell_destination(const struct sync_state *state);
