/* What push and pull keep on this machine for one remote, in .ccsync/remotes/NAME/. */
#pragma once

#include "ccsync/sync/sync.h"
#include "ccsync/transfer/journal.h"
#include "sync/state/ownership.h"

struct sync_state {
	/* From sync_state_open, for all rounds. */
	const struct sync_pair *pair;
	int lock;
	char *chunk_folder;
	struct journal *journals[SIDE_COUNT]; /* by the side that they write to */
	struct ownership ownership;
	/* From sync_state_load, for one round. */
	struct record record;
	struct listing results;
	struct listing result_edits; /* for results_update */
	struct listing remembered;   /* what the last run told the destination to expect */
};

/* Opens the journals, and unless it is a dry run takes the lock. Close it even if this fails. */
bool sync_state_open(
	struct sync_state *state, const struct sync_pair *pair, bool dry_run, struct error *err);
void sync_state_close(struct sync_state *state);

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
/* Tells the destination which paths the next push will ask about. */
void sync_state_tell_destination(const struct sync_state *state);
