/*
 * --exclude and --include: patterns in git's syntax that narrow a scan, wherever it runs.
 *
 * The last pattern that matches a path decides, and a path that none matches goes with its folder.
 * If the first pattern is an include, all else starts out excluded. An excluded folder is entered
 * only if a later include spells a path through it.
 */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/base/strlist.h"
#include "ccsync/tree/listing.h"

/* The first character of each of a filter's lines. */
enum filter_kind {
	FILTER_EXCLUDE = '-',
	FILTER_INCLUDE = '+',
	FILTER_BASE =
		'@', /* patterns see a path from the innermost such folder, or from the root */
	FILTER_NAME = '=', /* an entry of this name is included in any folder that is entered */
};

struct filter {
	struct strlist lines; /* all that was added, which is how a filter travels */
	struct {
		struct filter_rule *items;
		size_t count, capacity;
	} rules;
	struct strlist names;
	struct map bases;
};

enum filter_verdict {
	FILTER_OUT,
	FILTER_PASS, /* a folder that is entered only for what may lie below it */
	FILTER_IN,
};

/* False, with nothing added, for an unknown kind or an empty pattern. */
bool filter_add(struct filter *filter, enum filter_kind kind, const char *text);
bool filter_add_lines(struct filter *filter, const struct strlist *lines);
void filter_free(struct filter *filter);

/* A NULL filter includes everything. Thread-safe. */
enum filter_verdict filter_judge(const struct filter *filter, const char *path, bool is_folder);
/*
 * Removes from a sorted listing what is excluded, and the folders that were entered in vain. One
 * that could not be read stays.
 */
void filter_listing(const struct filter *filter, struct listing *listing);
