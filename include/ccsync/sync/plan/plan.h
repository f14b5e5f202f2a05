/* The planner: from the record, with both sides observed, to a step for each path. Pure. */
#pragma once

#include "ccsync/sync/state/record.h"

enum plan_action {
	ACTION_NONE,   /* not looked at, or not reached */
	ACTION_AGREE,  /* both sides hold the same */
	ACTION_SEND,   /* make the target hold what the source does */
	ACTION_MODE,   /* the same content; pass on a new mode */
	ACTION_REMOVE, /* to the trash; a folder, only if it is empty */
	ACTION_MOVED,  /* removed, by becoming another step's content */
	ACTION_HOLD,   /* a removal that waits for the user */
	ACTION_FORGET, /* gone from both sides */
	ACTION_LEAVE,  /* removed from the source; it stays on the target for good */
	ACTION_KEEP,   /* only the target changed it */
	ACTION_CONFLICT,
	ACTION_SKIP, /* a special file, one that is too large, or a link that must be named */
	ACTION_FAIL, /* a side could not be examined */
	ACTION_WAIT, /* for the next round, since files must first move out of its way */
};

enum { NO_ROW = -1 };

struct plan_step {
	enum plan_action action;
	int32_t reuse; /* ACTION_SEND: the row whose content on the target is moved or copied */
	bool move;
	bool trash;  /* what the target holds is saved */
	bool forced; /* it would have been kept, or a conflict */
	bool early;  /* ACTION_REMOVE: before anything is written, as a folder above makes way */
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

enum { HOLD_BYTES = 100 * 1000 * 1000, HOLD_FILES_MIN = 10 };

/* True if what was seen is known to be the base version. */
bool plan_is_base(const struct record_row *row, enum side side);
/* True if the plan depends on the hash of this side's file, and that is not known. */
bool plan_needs_hash(const struct record_row *row, enum side side);
/* True if the step puts a file or link where the target has a folder. */
bool plan_replaces_folder(
	const struct record_row *row, const struct plan_step *step, enum side source);

/* The table of docs/sync.md, for one row whose parents are folders on both sides. */
struct plan_step plan_decide(const struct record_row *row, const struct plan_policy *policy);

/* A step for each row of a linked record. The caller frees them. */
struct plan_step *plan_make(const struct record *record, const struct plan_policy *policy);

/* The parts of plan_make that weigh all rows together. */
void plan_reuse(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps);
void plan_hold(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps);
void plan_ways(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps);
