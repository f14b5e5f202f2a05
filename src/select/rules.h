/* The rules of one ignore file, in git's syntax. */
#pragma once

#include "ccsync/base/error.h"
#include "ccsync/base/map.h"
#include "ccsync/base/strlist.h"

struct rule {
	const char *pattern; /* without its "!", and its slash at either end */
	const char *source;  /* for messages: ".gitignore" */
	const char *ending;  /* the plain text at the end of the pattern */
	size_t ending_len;
	/* The next to try: a wildcard, or one with the same plain text. */
	const struct rule *earlier;
	bool negated, folders_only, anchored;
};

struct rule_list {
	const struct rule **items;
	size_t count, capacity;
};

struct rules {
	struct rule *items;
	size_t count, capacity;
	struct strlist lines;
	struct strlist doubts; /* "line 3: ...", for each that git would not read as it was meant */
	struct map plain_names, plain_paths; /* rules with no wildcard: the last for each text */
	const struct rule *last_wildcard;
	struct rule_list negated_paths; /* negations that start with a folder's name */
	bool lenient;     /* set before parsing: such a line also counts as it was meant */
	bool ignore_case; /* ASCII letters match in either case */
};

/* Each borrows `source`. A file that is missing, or is no regular file, has no rules. */
void rules_parse(struct rules *rules, const char *text, const char *source, bool ignore_case);
bool rules_read(struct rules *rules, const char *path, const char *source, bool ignore_case,
	struct error *err);
void rules_free(struct rules *rules);

/*
 * The last rule that matches `path`, which is relative to the file's folder, or NULL. Those in
 * `overridden` count as absent. The folders above `path` play no part.
 */
const struct rule *rules_match(const struct rules *rules, const char *path, bool is_folder,
	const struct rule_list *overridden);

/* True if a negation names the path of something below `folder`, as "!data/small.csv" does. */
bool rules_unignore_below(const struct rules *rules, const char *folder);
