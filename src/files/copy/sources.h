/* Lists all that a copy takes from one tree. */
#pragma once

#include "ccsync/files/copy.h"
#include "files/copy/plan.h"

/* One source, with patterns expanded. */
struct copy_operand {
	struct remote *remote;
	struct location_parts at;
	size_t base_len; /* of the start of `at.path` from which the filter sees it */
	bool unmatched;  /* a pattern that stands for itself, since it matches nothing */
	bool named;      /* false for "." and the like, whose content is copied in their place */
	bool wants_folder;
};

struct copy_sources {
	struct tree *tree;
	struct listing found;    /* owns each item's `from` */
	struct copy_items items; /* with `to` as if the target were a folder */
};

/* How many of the operands, from the first on, share a tree. */
size_t copy_sources_batch(const struct copy_operand *operands, size_t count);
/* The operands share a tree. Those that cannot be copied go to the report. Always free `sources`.
 */
bool copy_sources_list(struct copy_sources *sources, const struct copy_operand *operands,
	size_t count, const struct copy_request *request, struct copy_report *report,
	struct error *err);
void copy_sources_free(struct copy_sources *sources);
