/* The differences, from the outcomes of a dry run. */
#include "cli/browse/differences.h"

#include <string.h>

static enum difference difference_for(enum sync_outcome outcome)
{
	switch (outcome) {
	case SYNC_CONFLICT:
		return DIFFERENCE_CONFLICT;
	case SYNC_EDITED:
		return DIFFERENCE_EDITED;
	case SYNC_NEW:
	case SYNC_UPDATED:
	case SYNC_RESTORED:
	case SYNC_MOVED:
	case SYNC_MODE:
	case SYNC_REMOVED:
	case SYNC_HELD:
		return DIFFERENCE_CHANGED;
	default:
		return DIFFERENCE_NONE;
	}
}

/* Where a path has a more urgent one already, that stays. */
static void set_with_parents(
	struct differences *differences, const char *path, enum difference difference)
{
	const size_t whole = strlen(path);
	const char *key = arena_copy(&differences->strings, path, whole);

	for (size_t len = whole; len > 0; len--) {
		size_t present = DIFFERENCE_NONE;

		if (len < whole && key[len] != '/')
			continue;
		(void)map_get(&differences->by_path, key, len, &present);
		if (present < difference)
			map_put(&differences->by_path, key, len, difference);
	}
}

void differences_from_report(struct differences *differences, const struct sync_report *report)
{
	for (size_t i = 0; i < report->count; i++)
		set_with_parents(differences, report->items[i].path,
			difference_for(report->items[i].outcome));
}

enum difference differences_get(const struct differences *differences, const char *path)
{
	size_t difference = DIFFERENCE_NONE;

	(void)map_get(&differences->by_path, path, strlen(path), &difference);
	return (enum difference)difference;
}

void differences_free(struct differences *differences)
{
	map_free(&differences->by_path);
	arena_free(&differences->strings);
}
