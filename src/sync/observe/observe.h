/* Taking what the two trees hold into the record: the parts that push and pull share. */
#pragma once

#include "sync/state/state.h"

/* What a round's observing is given, and what it finds beyond the record's rows. */
struct observation {
	const struct sync_options *options;
	enum side source;
	struct tree *const *trees; /* by side */
	struct sync_state *state;
	struct record *record;      /* the state's */
	struct sync_report *report; /* gets the paths that are left out or cannot be examined */
	bool first_round;
	bool may_wait; /* another round can follow */
	/* Results. */
	bool whole_project; /* a push looked at all of it */
	bool incomplete;    /* some folder of the source could not be read */
	bool postponed;     /* some path was left for the next round */
};

/* Takes in a sorted listing from a scan of the source, and activates its rows. */
void observe_scanned(struct observation *o, const struct listing *listing);
/* Takes in a sorted listing after tree_stat. */
void observe_listed(struct record *record, enum side side, const struct listing *listing);
/* Examines the local side of the rows that are `wanted`. */
bool observe_local(const struct observation *o, record_filter *wanted, struct error *err);

/*
 * Once both sides of every active row are in the linked record: drops what lies behind links,
 * resolves names that collide, and hashes what the plan depends on.
 */
bool observe_finish(struct observation *o, struct error *err);
