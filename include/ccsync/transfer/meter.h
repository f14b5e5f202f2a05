/* Progress events, through which a transfer is also cancelled and slowed down. */
#pragma once

#include "ccsync/tree/tree.h"

/* Called from the calling thread, often. Returning false cancels the transfer. */
struct meter {
	bool (*update)(void *context, uint64_t done, uint64_t total, const char *path);
	void *context;
};

/* Calls `update` if the meter has one. False if the transfer is cancelled. */
bool meter_update(const struct meter *meter, uint64_t done, uint64_t total, const char *path);
/* The bytes that have crossed a tree's link so far, both ways. The tree may be NULL. */
uint64_t meter_traffic(const struct tree *tree);

struct meter_limit {
	const struct tree *source, *target; /* either may be NULL */
	uint64_t rate;                      /* bytes a second on the link; 0: no limit */
	struct meter next;                  /* gets every update */
	/* Its own. */
	uint64_t counted; /* bytes on the link so far */
	double due;       /* when the rate allows for all of them */
};

/* A meter that keeps to the rate by sleeping in its updates. It borrows `limit`. */
struct meter meter_limited(struct meter_limit *limit);
