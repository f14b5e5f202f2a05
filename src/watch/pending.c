/* A save is several events, and a checkout thousands: wait for their end, but not for long. */
#include "watch/pending.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/alloc.h"
#include "ccsync/watch/region.h"

/* A path is due once it has had no event for `quiet`, or `longest` after its first. */
static const struct {
	double quiet, longest;
} waits[] = {
	[PENDING_CHANGED] = {.quiet = 0.01, .longest = 1},
	[PENDING_WRITING] = {.quiet = 1, .longest = 30},
	[PENDING_RULES] = {.quiet = 0.3, .longest = 5},
};

/* An editor's backup lives while the text is written, so a write holds back the rest this long. */
static const double SAVE_SECONDS = 0.1;

static void remove_item(struct pending *pending, size_t index)
{
	free(pending->items[index].path);
	pending->items[index] = pending->items[--pending->count];
}

void pending_note(struct pending *pending, enum pending_kind kind, const char *path, double now)
{
	/* The latest event on a file is what counts; a wait for rules runs beside it. */
	const bool for_rules = kind == PENDING_RULES;

	if (pending->count >= REGION_PATHS_MAX && !for_rules)
		kind = PENDING_CHANGED;
	if (pending->count >= REGION_PATHS_MAX)
		path = "";
	for (size_t i = pending->count; i-- > 0;) {
		struct pending_path *item = &pending->items[i];

		if ((item->kind == PENDING_RULES) == for_rules && strcmp(item->path, path) == 0) {
			item->first = item->kind == kind ? item->first : now;
			item->kind = kind;
			item->last = now;
			return;
		}
	}
	*ARRAY_PUSH(pending) = (struct pending_path){
		.path = xstrdup(path), .kind = kind, .first = now, .last = now};
}

static double due_alone(const struct pending_path *item)
{
	return MIN_OF(
		item->last + waits[item->kind].quiet, item->first + waits[item->kind].longest);
}

double pending_due(const struct pending *pending)
{
	double earliest = INFINITY, burst_end = -INFINITY;

	for (size_t i = 0; i < pending->count; i++) {
		const struct pending_path *item = &pending->items[i];

		earliest = MIN_OF(earliest, due_alone(item));
		if (item->kind == PENDING_CHANGED)
			burst_end = MAX_OF(burst_end, due_alone(item));
		else if (item->kind == PENDING_WRITING)
			burst_end = MAX_OF(burst_end, item->first + SAVE_SECONDS);
	}
	return MAX_OF(earliest, MIN_OF(burst_end, earliest + waits[PENDING_CHANGED].longest));
}

void pending_take(struct pending *pending, double now, struct strlist *region)
{
	if (now < pending_due(pending))
		return;
	for (size_t i = pending->count; i-- > 0;) {
		if (due_alone(&pending->items[i]) <= now) {
			region_add(region, pending->items[i].path);
			remove_item(pending, i);
		}
	}
}

void pending_free(struct pending *pending)
{
	while (pending->count > 0)
		remove_item(pending, 0);
	free(pending->items);
	*pending = (struct pending){0};
}
