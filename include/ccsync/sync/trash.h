/*
 * What each side's trash holds: batches, which last TRASH_DAYS and each mirror the project for one
 * run, and the short-lived versions of tree/previous_version.h.
 */
#pragma once

#include "ccsync/sync/retention.h"
#include "ccsync/tree/tree.h"

/* The path of a new batch in a tree. The caller frees it. */
char *trash_new_batch(void);
/* When a batch was made, in microseconds by the laptop's clock. False if it is none of ours. */
bool trash_batch_time(const char *batch, int64_t *run_us);

struct trash_item {
	const char *path;           /* where it was in the project */
	struct listing_entry entry; /* where it is in the tree */
	int64_t run_us;             /* when it went there, in microseconds by the laptop's clock */
	enum side side;
	bool short_lived;
};

struct trash {
	struct trash_item *items; /* files and links; by path, and then the newest first */
	size_t count, capacity;
	struct listing listings[SIDE_COUNT];
};

/* A tree may be NULL, to leave that side out. */
bool trash_list(struct tree *const trees[SIDE_COUNT], struct trash *trash, struct error *err);
void trash_free(struct trash *trash);

/* A short word for the run that saved a version. */
struct tree_run_id trash_item_id(const struct trash_item *item);

struct trash_size {
	uint64_t files, bytes;
	uint64_t short_lived_files, short_lived_bytes; /* of those */
};

bool trash_measure(struct tree *tree, struct trash_size *size, struct error *err);

/* Moves paths of the tree, with all that they hold, into a new batch. */
bool trash_move(struct tree *tree, const struct strlist *paths, struct error *err);
