/* Each side's trash: a folder for each run, named after its time, that mirrors the project. */
#pragma once

#include "ccsync/tree/tree.h"

enum { TRASH_DAYS = 30 };

/* The path of a new batch in a tree. The caller frees it. */
char *trash_new_batch(void);

/* If `*sweep_at` has come, erases the expired batches of both trees and sets it anew. */
void trash_sweep_if_due(struct tree *const trees[SIDE_COUNT], int64_t *sweep_at);

struct trash_item {
	const char *path;           /* where it was in the project */
	struct listing_entry entry; /* where it is in the tree */
	int64_t time;               /* when it went there, by the laptop's clock */
	enum side side;
};

struct trash {
	struct trash_item *items; /* files and links; by path, and then the newest first */
	size_t count, capacity;
	struct listing listings[SIDE_COUNT];
};

/* A tree may be NULL, to leave that side out. */
bool trash_list(struct tree *const trees[SIDE_COUNT], struct trash *trash, struct error *err);
void trash_free(struct trash *trash);
