/* The rules for following a link, which differ by side and by direction. */
#include "sync/observe/follow.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"

struct link_rules {
	const struct sync_state *state;
	struct tree *const *trees;
	enum side source;
};

static bool leads_into_private(struct tree *local, const char *path)
{
	struct tree_place place = {.path = path};
	struct error ignored;

	(void)tree_locate(local, &place, 1, &ignored);

	const char *inside = place.resolved != NULL ? path_below(place.resolved, local->root) : "";
	const bool private = path_is_private(inside != NULL ? inside : place.resolved);
	free(place.resolved);
	return private;
}

/* A link that came from the cluster could lead anywhere here. */
static bool is_unsafe_to_write_through(
	const struct link_rules *rules, const struct record_row *row, const char *path)
{
	const bool from_cluster = row != NULL
		? row->base.type == STAMP_LINK && !record_row_made_by(row, SIDE_LOCAL)
		: sync_state_is_result(rules->state, path);

	return from_cluster || leads_into_private(rules->trees[SIDE_LOCAL], path);
}

static bool follows(
	const struct link_rules *rules, enum side side, const char *path, bool whole_name)
{
	const struct record_row *row = record_find(&rules->state->record, path);
	const enum stamp_type was = row != NULL ? row->base.type : STAMP_ABSENT;

	/* A link that is part of the project is pushed as a link. */
	if (rules->source == SIDE_LOCAL && was == STAMP_LINK)
		return false;
	if (side == rules->source)
		return true;
	if (side == SIDE_LOCAL)
		return !is_unsafe_to_write_through(rules, row, path);
	/* A folder that has turned into a link is written through only if it is named itself. */
	return whole_name || was != STAMP_FOLDER || row->history.pulled_through;
}

static void follow_named(const struct link_rules *rules, enum side side, const char *named)
{
	struct strlist *list = &rules->trees[side]->follow;
	char *path = xstrdup(named);

	for (bool whole_name = true; path[0] != '\0'; whole_name = false) {
		if (!strlist_has(list, path) && follows(rules, side, path, whole_name))
			strlist_add(list, path);
		(void)path_to_parent(path);
	}
	free(path);
}

/* A push writes where a pull has read. */
static bool stays_followed(const struct record_row *row, enum side side, enum side source)
{
	if (side == SIDE_LOCAL)
		return row->history.followed_local;
	return row->history.followed_remote ||
		(source == SIDE_LOCAL && row->history.pulled_through);
}

/* A file here is weighed against the cluster's link itself, and not the folder behind that. */
static void drop_links_under_files(const struct link_rules *rules, const struct strlist *on_scratch)
{
	struct strlist *follow = &rules->trees[SIDE_REMOTE]->follow, kept = {0};

	for (size_t i = 0; i < follow->count; i++) {
		const char *path = follow->items[i];
		const struct record_row *row = record_find(&rules->state->record, path);
		const bool folder = (row != NULL && row->base.type == STAMP_FOLDER) ||
			(on_scratch != NULL && strlist_has(on_scratch, path));
		char *here = path_join(rules->trees[SIDE_LOCAL]->root, path);
		struct stat st;

		if (!folder || lstat(here, &st) != 0 || !S_ISREG(st.st_mode))
			strlist_add(&kept, path);
		free(here);
	}
	strlist_free(follow);
	*follow = kept;
}

void follow_links(const struct sync_state *state, struct tree *const trees[SIDE_COUNT],
	enum side source, const struct strlist *named, const struct strlist *on_scratch)
{
	const struct link_rules rules = {.state = state, .trees = trees, .source = source};

	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++) {
		strlist_free(&trees[side]->follow);
		for (size_t i = 0; i < state->record.count; i++) {
			const struct record_row *row = &state->record.items[i];

			if (stays_followed(row, side, source))
				strlist_add(&trees[side]->follow, row->path);
		}
		for (size_t i = 0; named != NULL && i < named->count; i++)
			follow_named(&rules, side, named->items[i]);
	}
	for (size_t i = 0; on_scratch != NULL && i < on_scratch->count; i++)
		if (!strlist_has(&trees[SIDE_REMOTE]->follow, on_scratch->items[i]))
			strlist_add(&trees[SIDE_REMOTE]->follow, on_scratch->items[i]);
	if (source == SIDE_LOCAL)
		drop_links_under_files(&rules, on_scratch);
}

void follow_recorded_folders(const struct record *record, struct tree *local)
{
	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if ((row->history.followed_local || row->history.pulled_through) &&
			row->base.type == STAMP_FOLDER && !leads_into_private(local, row->path))
			strlist_add(&local->follow, row->path);
	}
}
