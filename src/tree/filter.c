/* A path is judged from its name alone, one folder at a time, so a scan needs no state for it. */
#include "ccsync/tree/filter.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/base/wildcard.h"

struct filter_rule {
	char *pattern; /* without its "!", and its slash at either end */
	bool include, folders_only, anchored;
};

static bool add_rule(struct filter *filter, bool include, const char *text)
{
	const bool negated = text[0] == '!';
	const char *start = text + negated + text_starts_with(text + negated, "./");
	const bool folders_only = text_ends_with(start, "/");
	const size_t len = strlen(start) - folders_only, skipped = start[0] == '/';

	if (len <= skipped)
		return false;
	*ARRAY_PUSH(&filter->rules) =
		(struct filter_rule){.pattern = xstrndup(start + skipped, len - skipped),
			.include = include != negated,
			.folders_only = folders_only,
			.anchored = memchr(start, '/', len) != NULL};
	return true;
}

bool filter_add(struct filter *filter, enum filter_kind kind, const char *text)
{
	char *line = xasprintf("%c%s", (char)kind, text);

	if (kind == FILTER_BASE) {
		map_put(&filter->bases, line + 1, strlen(text), 0);
	} else if (kind == FILTER_NAME) {
		strlist_add(&filter->names, text);
	} else if ((kind != FILTER_EXCLUDE && kind != FILTER_INCLUDE) ||
		!add_rule(filter, kind == FILTER_INCLUDE, text)) {
		free(line);
		return false;
	}
	strlist_take(&filter->lines, line);
	return true;
}

bool filter_add_lines(struct filter *filter, const struct strlist *lines)
{
	for (size_t i = 0; i < lines->count; i++) {
		const char *line = lines->items[i];

		if (line[0] == '\0' || !filter_add(filter, (enum filter_kind)line[0], line + 1))
			return false;
	}
	return true;
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; i < filter->rules.count; i++)
		free(filter->rules.items[i].pattern);
	free(filter->rules.items);
	strlist_free(&filter->lines);
	strlist_free(&filter->names);
	map_free(&filter->bases);
	*filter = (struct filter){0};
}

static const char *below_base(const struct filter *filter, const char *path)
{
	for (size_t len = strlen(path); filter->bases.count > 0 && len > 0; len--)
		if ((path[len] == '/' || path[len] == '\0') &&
			map_get(&filter->bases, path, len, NULL))
			return path + len + (path[len] == '/');
	return path;
}

/* One more than the index of the last rule that matches, or 0. */
static size_t last_match(const struct filter *filter, const char *path, bool is_folder)
{
	for (size_t n = filter->rules.count; n > 0; n--) {
		const struct filter_rule *rule = &filter->rules.items[n - 1];

		if ((is_folder || !rule->folders_only) &&
			wildcard_matches(
				rule->pattern, rule->anchored ? path : path_name(path), false))
			return n;
	}
	return 0;
}

/* `decider` is the last_match that excluded the folder, or 0 if it started out so. */
static bool may_include_below(const struct filter *filter, size_t decider, const char *folder)
{
	char *start = xasprintf("%s/", folder);
	bool may = false;

	for (size_t i = decider; !may && i < filter->rules.count; i++) {
		const struct filter_rule *rule = &filter->rules.items[i];
		const bool at_any_depth = !rule->anchored || text_starts_with(rule->pattern, "**/");

		may = rule->include &&
			(at_any_depth ? decider == 0
				      : wildcard_reaches_below(rule->pattern, start, false));
	}
	free(start);
	return may;
}

enum filter_verdict filter_judge(const struct filter *filter, const char *path, bool is_folder)
{
	if (filter == NULL || filter->rules.count == 0)
		return FILTER_IN;

	const struct filter_rule *rules = filter->rules.items;
	char *walked = xstrdup(below_base(filter, path));
	enum filter_verdict verdict = rules[0].include ? FILTER_PASS : FILTER_IN;
	size_t decider = 0;

	for (char *name = walked; *name != '\0' && verdict != FILTER_OUT;) {
		char *end = name + strcspn(name, "/");
		const bool last = *end == '\0', folder = !last || is_folder;

		*end = '\0';

		const size_t match = last_match(filter, walked, folder);
		decider = match > 0 ? match : decider;
		if ((last && strlist_has(&filter->names, name)) ||
			(decider > 0 ? rules[decider - 1].include : !rules[0].include))
			verdict = FILTER_IN;
		else
			verdict = folder && may_include_below(filter, decider, walked) ? FILTER_PASS
										       : FILTER_OUT;
		if (!last)
			*end++ = '/';
		name = end;
	}
	free(walked);
	return verdict;
}

void filter_listing(const struct filter *filter, struct listing *listing)
{
	size_t first = listing->count;

	for (size_t i = listing->count; i-- > 0;) {
		const struct listing_entry *entry = &listing->items[i];
		const enum filter_verdict verdict =
			filter_judge(filter, entry->path, entry->stamp.type == STAMP_FOLDER);
		const bool holds_some = first < listing->count &&
			path_below(listing->items[first].path, entry->path) != NULL;

		if (verdict == FILTER_IN || holds_some ||
			(verdict == FILTER_PASS && entry->fault != FAULT_NONE))
			listing->items[--first] = *entry;
	}
	listing->count -= first;
	for (size_t i = 0; first > 0 && i < listing->count; i++)
		listing->items[i] = listing->items[first + i];
}
