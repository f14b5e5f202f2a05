/* What the parts of a push or pull share: one round of look, plan, apply and record. */
#pragma once

#include "ccsync/sync/plan/plan.h"
#include "ccsync/sync/sync.h"
#include "ccsync/transfer/journal.h"

/* A lease's text is this, which holds the version of the destination's state, and a checkout. */
#define LEASE_PREFIX "ccsync-1-"

struct round {
	const struct sync_pair *pair;
	const struct sync_options *options;
	struct sync_report *report;
	enum side source, target;
	struct tree *trees[SIDE_COUNT];
	char *lease;                          /* the text that stands for this checkout */
	char *chunks;                         /* the folder of its chunk lists */
	struct journal *journals[SIDE_COUNT]; /* by the side that they write to */
	struct record record;
	struct listing results, result_edits;
	struct listing remembered; /* what the last run told the destination to expect */
	bool whole;                /* it looks at the whole project */
	bool incomplete;           /* some folder of the source could not be read */
	bool owns;                 /* this checkout was the last to push */
	bool last;  /* no round follows, so a path that changed under it is a conflict */
	bool again; /* such a path was met */
	struct plan_step *steps;
};

/* Activates the rows to look at, observes both sides of each, and links the record. */
typedef bool round_look(struct round *round, struct error *err);

/* Runs a round, and again while paths change under it. */
bool round_run(const struct sync_pair *pair, const struct sync_options *options, enum side source,
	round_look *look, struct sync_report *report, struct error *err);

/* ---- The remote's state on this machine ---- */

/* The path of a file in it, or with "" of its folder. The caller frees it. */
char *state_path(const struct sync_pair *pair, const char *name);
/* Opens the journals, and unless it is a dry run takes the lock. Once for all rounds. */
bool state_open(struct round *round, int *lock, struct error *err);
/* Reads the record and the results, and brings them up to date with the journals. */
bool state_load(struct round *round, struct error *err);
bool state_store(struct round *round, struct error *err);
/* So that no push, to any remote, sends back what a pull that is then killed had created. */
bool state_announce_results(struct round *round, struct error *err);
/* Stores what the plan knows, and a push after a killed one would not. */
bool state_store_ahead(struct round *round, struct error *err);
/* Marks the partial files that are resumed by this run or never. */
void state_disown_partials(const struct round *round);
/* Tells the destination which paths the next push will ask about. */
void state_tell_destination(struct round *round);

/* Learns which of the writes of interrupted runs did arrive. */
bool recover_intents(struct round *round, enum side target, struct error *err);

/* ---- The destination's lease and owner ---- */

/* Adds them to a sorted listing. */
void marks_add(struct listing *listing);
/* Sets `owns`, and disputes the record if another checkout has pushed. */
bool marks_learn(struct round *round, const struct entry *lease, const struct entry *owner,
	struct error *err);
/* After this checkout has become the owner. */
void marks_anchor(const struct round *round);

/* ---- Looking ---- */

/* Follows the links that stay followed, and those on the way to each of `named`. */
void look_follow(struct round *round, const struct strlist *named);
/* Activates a row for each entry of a sorted listing, and takes it in as that side's. */
void look_take(struct round *round, enum side side, const struct listing *listing);
/* Lists the rows with all of the flags `with` and none of `without`, as the past for tree_stat. */
void look_list(const struct round *round, enum side side, uint32_t with, uint32_t without,
	struct listing *listing);
/* Takes in a listing after tree_stat; for the destination, the lease and the owner too. */
bool look_learn(
	struct round *round, enum side side, const struct listing *listing, struct error *err);
/* Discounts what lies behind links, and hashes what the plan depends on. */
bool look_finish(struct round *round, struct error *err);
/* Its last part, for the target and then for the source. */
bool look_hash(struct round *round, enum side side, struct error *err);

/* ---- Acting ---- */

/* The changes that the steps call for. */
void steps_to_changes(const struct round *round, struct changes *changes);
/* Puts what came of the steps into the record and the report. `transfer` is NULL in a dry run. */
void steps_conclude(struct round *round, const struct transfer *transfer);

/* Reports the links that were followed, and what could not be read. */
void outcome_of_look(const struct round *round, const struct record_row *row);
/* Reports a step that was carried out, or needed no change. `moved_from` may be NULL. */
void outcome_of_step(
	const struct round *round, const struct record_row *row, const char *moved_from);
/* Reports a change that failed, or asks for another round if the path changed under it. */
void outcome_of_failure(struct round *round, const struct transfer *transfer,
	const struct record_row *row, const struct change *change);

/* Adds an item, copying its strings. */
void report_add(struct sync_report *report, struct sync_item item);
void report_fault(struct sync_report *report, const struct tree *tree, enum fault fault,
	const char *verb, const char *path);
/* Drops what only describes the state, which the next round will find again. */
void report_keep_deeds(struct sync_report *report);
/* Sorts and counts. */
void report_finish(struct sync_report *report);
