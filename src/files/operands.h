/* The typed paths that are to be removed or moved. */
#pragma once

#include "ccsync/files/location.h"

/* Typed paths, resolved so that no link is left in them but the last name. */
struct operands {
	struct tree *tree;      /* the whole machine, from "/" */
	struct listing entries; /* sorted */
	struct strlist present; /* the paths that exist, as typed */
};

struct operands_rules {
	const char *verb;
	const struct strlist *protected_paths; /* or NULL */
	bool missing_ok;
	struct tree_place *also; /* more to locate on the way, from the home folder */
	size_t also_count;
};

/* One round trip. Refuses a path with no last name, and a protected folder or one above it. */
bool operands_find(struct operands *operands, struct remote *remote, const struct strlist *paths,
	const struct operands_rules *rules, struct error *err);
void operands_free(struct operands *operands);

/* Adds `top` and all below it to `contents`, sorted. Fails unless all of it could be read. */
bool operands_contents(struct tree *tree, const struct listing_entry *top, struct listing *contents,
	struct error *err);
