/* Each side's trash: a folder for each run, named after its time, that mirrors the project. */
#pragma once

#include "ccsync/sync/state/record.h"
#include "ccsync/transfer/transfer.h"

enum { TRASH_DAYS = 30 };

/* The path of a new batch in a tree. The caller frees it. */
char *trash_new_batch(void);

/* If `*sweep_at` has come, erases the expired batches of both trees and sets it anew. */
void trash_sweep_if_due(struct tree *const trees[SIDE_COUNT], int64_t *sweep_at);

struct trashed {
	const char *path;   /* where it was in the project */
	struct entry entry; /* where it is in the tree */
	int64_t time;       /* when it went there, by the laptop's clock */
	enum side side;
};

struct trash {
	struct trashed *items; /* files and links; by path, and then the newest first */
	size_t count, capacity;
	struct listing listings[SIDE_COUNT];
};

/* A tree may be NULL, to leave that side out. */
bool trash_list(struct tree *const trees[SIDE_COUNT], struct trash *trash, struct error *err);
void trash_free(struct trash *trash);

/*
 * Copies the newest version of each path, or of all below it, into the local tree; what that
 * replaces goes to the local trash. The links that the local tree follows are written through.
 * `restored` gets each version that is now in place.
 */
bool trash_restore(struct tree *const trees[SIDE_COUNT], const struct trash *trash,
	const struct strlist *paths, struct meter meter,
	void (*restored)(void *context, const struct trashed *), void *context, struct error *err);
