/* Marks from the outcomes of a dry run. */
#include "ccsync/cli/browse/marks.h"

#include <string.h>

static enum mark mark_for(enum outcome outcome)
{
	switch (outcome) {
	case OUTCOME_CONFLICT:
		return MARK_CONFLICT;
	case OUTCOME_EDITED:
		return MARK_EDITED;
	case OUTCOME_NEW:
	case OUTCOME_UPDATED:
	case OUTCOME_RESTORED:
	case OUTCOME_MOVED:
	case OUTCOME_MODE:
	case OUTCOME_REMOVED:
	case OUTCOME_HELD:
		return MARK_CHANGED;
	default:
		return MARK_NONE;
	}
}

static void raise_with_parents(struct marks *marks, const char *path, enum mark mark)
{
	const size_t whole = strlen(path);
	const char *key = arena_copy(&marks->strings, path, whole);

	for (size_t len = whole; len > 0; len--) {
		size_t present = MARK_NONE;

		if (len < whole && key[len] != '/')
			continue;
		(void)map_get(&marks->by_path, key, len, &present);
		if (present < mark)
			map_put(&marks->by_path, key, len, mark);
	}
}

void marks_from_report(struct marks *marks, const struct sync_report *report)
{
	for (size_t i = 0; i < report->count; i++)
		raise_with_parents(
			marks, report->items[i].path, mark_for(report->items[i].outcome));
}

enum mark marks_get(const struct marks *marks, const char *path)
{
	size_t mark = MARK_NONE;

	(void)map_get(&marks->by_path, path, strlen(path), &mark);
	return (enum mark)mark;
}

void marks_free(struct marks *marks)
{
	map_free(&marks->by_path);
	arena_free(&marks->strings);
}
