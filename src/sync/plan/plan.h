/* The planner: from the record, with both sides observed, to a step for each path. Pure. */
#pragma once

#include "ccsync/sync/state/record.h"

enum __attribute__((packed)) plan_action {
	PLAN_NONE,   /* not looked at, or not reached */
	PLAN_AGREE,  /* both sides hold the same */
	PLAN_SEND,   /* make the target hold what the source does */
	PLAN_MODE,   /* the same content; pass on a new mode */
	PLAN_REMOVE, /* to the trash; a folder, only if it is empty */
	PLAN_MOVED,  /* removed, by becoming another step's content */
	PLAN_HOLD,   /* a removal that waits for the user */
	PLAN_FORGET, /* gone from both sides */
	PLAN_LEAVE,  /* removed from the source; it stays on the target for good */
	PLAN_KEEP,   /* only the target changed it */
	PLAN_CONFLICT,
	PLAN_SKIP, /* a special file, one that is too large, or a link that must be named */
	PLAN_FAIL, /* a side could not be examined */
	PLAN_WAIT, /* for the next round, since files must first move out of its way */
};

enum { PLAN_NO_ROW = -1 };

struct plan_step {
	int32_t reuse; /* PLAN_SEND: the row whose content on the target is moved or copied */
	enum plan_action action;
	bool move : 1;
	bool trash : 1;  /* what the target holds is saved */
	bool forced : 1; /* it would have been kept, or a conflict */
	bool purged : 1; /* PLAN_HOLD: not a removal, but a file that scratch has lost */
	bool early : 1; /* PLAN_REMOVE: before anything is written, as a folder above it is replaced
			 */
};

struct plan_policy {
	enum side source;
	bool force;
	bool removes; /* the scan was complete, and this is a push */
	bool defer;   /* make moves, but no other removal yet */
	bool delete_held;
	bool keep_held;
	uint64_t max_size; /* 0: no limit */
	int64_t now;
	bool may_wait; /* another round can follow */
};

struct plan {
	enum side source;
	struct plan_step *steps; /* one for each row of the record */
};

static inline struct plan_step plan_step_of(enum plan_action action)
{
	return (struct plan_step){.action = action, .reuse = PLAN_NO_ROW};
}

/* True if the plan depends on the hash of this side's file, and that is not known. */
bool plan_needs_hash(const struct record_row *row, enum side side);

/* The table of docs/reference/sync.md, for one row whose parents are folders on both sides. */
struct plan_step plan_decide(const struct record_row *row, const struct plan_policy *policy);

/* A step for each row of a linked record. The caller frees them. */
struct plan_step *plan_make(const struct record *record, const struct plan_policy *policy);
