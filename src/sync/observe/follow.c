/* Which links are followed: those that the user named, now or to an earlier push or pull. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/sync/round.h"

static bool leads_into_private(struct tree *local, const char *path)
{
	struct place place = {path};
	struct error ignored;

	(void)tree_locate(local, &place, 1, &ignored);

	const char *inside = place.resolved != NULL ? path_below(place.resolved, local->root) : "";
	const bool private = path_is_private(inside != NULL ? inside : place.resolved);
	free(place.resolved);
	return private;
}

/* A link that came from the cluster could lead anywhere here. */
static bool is_unsafe_to_write_through(
	const struct round *round, const struct record_row *row, const char *path)
{
	const bool from_cluster = row != NULL
		? row->base.type == ENTRY_LINK && !(row->flags & ROW_MADE_HERE)
		: listing_find(&round->results, path) != NULL;

	return from_cluster || leads_into_private(round->trees[SIDE_LOCAL], path);
}

static bool follows(const struct round *round, enum side side, const char *path, bool whole_name)
{
	const struct record_row *row = record_find(&round->record, path);
	const enum entry_type was = row != NULL ? row->base.type : ENTRY_ABSENT;

	/* A link that is part of the project is pushed as a link. */
	if (round->source == SIDE_LOCAL && was == ENTRY_LINK)
		return false;
	if (side == round->source)
		return true;
	if (side == SIDE_LOCAL)
		return !is_unsafe_to_write_through(round, row, path);
	/* A folder that has turned into a link is written through only if it is named itself. */
	return whole_name || was != ENTRY_FOLDER || (row->flags & ROW_PULLED_THROUGH);
}

static void follow_named(struct round *round, enum side side, const char *named)
{
	struct strlist *list = &round->trees[side]->follow;
	char *path = xstrdup(named);

	for (bool whole_name = true; path[0] != '\0'; whole_name = false) {
		if (!strlist_has(list, path) && follows(round, side, path, whole_name))
			strlist_add(list, path);
		path[path_parent_len(path)] = '\0';
	}
	free(path);
}

void look_follow(struct round *round, const struct strlist *named)
{
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++) {
		strlist_free(&round->trees[side]->follow);
		for (size_t i = 0; i < round->record.count; i++)
			if (round->record.items[i].flags & (uint32_t)ROW_FOLLOWED_HERE << side)
				strlist_add(
					&round->trees[side]->follow, round->record.items[i].path);
		for (size_t i = 0; named != NULL && i < named->count; i++)
			follow_named(round, side, named->items[i]);
	}
}

bool sync_follow_as_before(const struct sync_pair *pair, struct tree *local, struct error *err)
{
	char *file = state_path(pair, "record");
	struct record record = {0};
	const bool ok = record_load(&record, file, pair->address, err);

	for (size_t i = 0; i < record.count; i++) {
		const struct record_row *row = &record.items[i];

		if ((row->flags & (ROW_FOLLOWED_HERE | ROW_PULLED_THROUGH)) &&
			row->base.type == ENTRY_FOLDER && !leads_into_private(local, row->path))
			strlist_add(&local->follow, row->path);
	}
	record_free(&record);
	free(file);
	return ok;
}
