/* The destination's lease and owner: two links that say what checkout is pushing or pushed last. */
#pragma once

#include "ccsync/sync/state/record.h"

struct ownership {
	char *lease;         /* the text that stands for this checkout */
	const char *address; /* of the destination, for messages */
	bool ours;           /* this checkout was the last to push */
	bool other_checkout; /* another one was, in this or an earlier round */
};

struct ownership ownership_new(const char *checkout, const char *address);
void ownership_free(struct ownership *ownership);

/* Adds the two links to a sorted listing. */
void ownership_add_paths(struct listing *listing);
bool ownership_is_path(const char *path);
/* Reads them from that listing after tree_stat. Another checkout's push disputes the record. */
bool ownership_read(struct ownership *ownership, const struct listing *listing,
	struct record *record, struct error *err);
/* After a push that has made this checkout the owner. */
void ownership_taken(const struct ownership *ownership, struct tree *remote, struct record *record);
