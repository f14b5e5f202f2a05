/* A disk's rules for names are not guessed: where two rows may be one file, a listing tells. */
#include "sync/observe/name_collisions.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/tree/query.h"
#include "sync/report.h"

struct collisions {
	struct record *record;
	struct tree *const *trees;
	enum side source, target;
	struct sync_report *report;
};

/* How many rows have each path, in lower case, and each identity. */
struct tally {
	struct map paths, identities;
	struct arena keys;
};

static size_t count(struct tally *tally, struct map *map, const void *key, size_t len, bool add)
{
	size_t seen = 0;

	(void)map_get(map, key, len, &seen);
	if (add)
		map_put(map, arena_copy(&tally->keys, key, len), len, ++seen);
	return seen;
}

static size_t count_path(struct tally *tally, const char *path, bool add)
{
	char key[PATH_BYTES_MAX];
	size_t len = 0;

	for (; len < sizeof(key) && path[len] != '\0'; len++)
		key[len] = (char)(path[len] >= 'A' && path[len] <= 'Z' ? path[len] - 'A' + 'a'
								       : path[len]);
	return count(tally, &tally->paths, key, len, add);
}

/* The inode, or 0. SFTP has none, so where case alone cannot tell, size and time stand in. */
static uint64_t identity(const struct record_row *row, enum side side)
{
	const struct stamp *stamp = &row->seen[side].stamp;

	for (const char *c = path_name(row->path); stamp->coarse && *c != '\0'; c++)
		if ((unsigned char)*c > 127)
			return stamp->size ^ (uint64_t)stamp->mtime_ns;
	return stamp->inode;
}

/* The most rows that are like this one in either way, itself included. */
static size_t count_row(struct tally *tally, const struct record_row *row, enum side side, bool add)
{
	const uint64_t id = identity(row, side);
	const size_t by_path = count_path(tally, row->path, add);
	const size_t by_id = id != 0 ? count(tally, &tally->identities, &id, sizeof(id), add) : 0;

	return MAX_OF(by_path, by_id);
}

static void tally_free(struct tally *tally)
{
	map_free(&tally->paths);
	map_free(&tally->identities);
	arena_free(&tally->keys);
}

static bool has(const struct record_row *row, enum side side)
{
	return row->seen[side].stamp.type != STAMP_ABSENT;
}

static struct record_row *end_of(const struct record *record, const struct record_row *top)
{
	return record->items + record_folder_end(record, (size_t)(top - record->items));
}

static void deactivate(const struct record *record, enum side target, struct record_row *top)
{
	for (struct record_row *row = top, *end = end_of(record, top); row < end; row++) {
		row->run.active = false;
		record_row_update(
			row, (struct record_event){.kind = RECORD_SEEN_ABSENT, .side = target});
	}
}

bool name_collisions_postpone(struct record *record, enum side source)
{
	struct tally tally = {0};
	bool any = false;

	for (size_t i = 1; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		if (row->run.active && !has(row, side_other(source)) &&
			row->seen[source].stamp.type == STAMP_FOLDER &&
			count_path(&tally, row->path, true) > 1) {
			deactivate(record, side_other(source), row);
			any = true;
		}
	}
	tally_free(&tally);
	return any;
}

/* A push forgets a name that was respelled. A pull removes nothing, so there it may come back. */
static bool may_collide(const struct collisions *c, const struct record_row *row)
{
	return row->run.active && row->path[0] != '\0' && has(row, c->source) &&
		has(row, c->target) && row->seen[c->target].stamp.type != STAMP_UNKNOWN &&
		(row->base.type == STAMP_ABSENT || c->source == SIDE_REMOTE);
}

static void find_candidates(const struct collisions *c, struct strlist *candidates)
{
	const struct record *record = c->record;
	struct tally tally = {0};
	size_t first = 0;

	while (first < record->count && !may_collide(c, &record->items[first]))
		first++;
	for (size_t i = 0; first < record->count && i < record->count; i++)
		if (has(&record->items[i], c->target))
			(void)count_row(&tally, &record->items[i], c->target, true);
	for (size_t i = first; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if (may_collide(c, row) &&
			((c->target == SIDE_LOCAL && row->seen[SIDE_LOCAL].followed) ||
				count_row(&tally, row, c->target, false) > 1))
			strlist_add(candidates, row->path);
	}
	tally_free(&tally);
}

static bool list_parents(
	struct tree *tree, const struct strlist *paths, struct listing *names, struct error *err)
{
	struct listing parents = {0};
	struct strlist folders = {0};

	for (size_t i = 0; i < paths->count; i++) {
		char *parent = path_parent(paths->items[i]);

		(void)listing_add_path(&parents, parent);
		free(parent);
	}
	listing_sort(&parents);
	for (size_t i = 0; i < parents.count; i++)
		strlist_add(&folders, parents.items[i].path);

	const struct tree_scan scan = {.folders = (const char *const *)folders.items,
		.folder_count = folders.count,
		.depth = 1};
	const bool ok = tree_list(tree, &scan, names, err);
	strlist_free(&folders);
	listing_free(&parents);
	return ok;
}

static bool are_alike(const struct record_row *a, const struct record_row *b, enum side side)
{
	const size_t len = path_parent_len(a->path);
	const uint64_t id = identity(a, side);

	return a != b && has(b, side) && path_parent_len(b->path) == len &&
		strncmp(a->path, b->path, len) == 0 &&
		(strcasecmp(a->path, b->path) == 0 || (id != 0 && id == identity(b, side)));
}

/* The row that has the better right to the file which `alias` reaches, or NULL. */
static struct record_row *find_original(
	const struct collisions *c, const struct record_row *alias, const struct listing *names)
{
	for (size_t i = 1; i < c->record->count; i++) {
		struct record_row *row = &c->record->items[i];

		if (are_alike(alias, row, c->target) &&
			(listing_find(names, row->path) != NULL ||
				(row->base.type != STAMP_ABSENT &&
					alias->base.type == STAMP_ABSENT)))
			return row;
	}
	return NULL;
}

static bool is_on_source(
	const struct collisions *c, const struct record_row *row, bool *there, struct error *err)
{
	struct listing one = {0};
	const struct listing_entry *entry = listing_add_path(&one, row->path);
	const bool known = row->run.active;
	const bool ok = known || tree_stat(c->trees[c->source], &one, err);

	*there = known ? has(row, c->source) : entry->stamp.type != STAMP_ABSENT;
	listing_free(&one);
	return ok;
}

static void take_over_history(
	const struct collisions *c, const struct record_row *alias, struct record_row *original)
{
	for (struct record_row *old = original, *end = end_of(c->record, original); old < end;
		old++) {
		char *path = xasprintf("%s%s", alias->path, old->path + strlen(original->path));
		struct record_row *renamed = record_find(c->record, path);

		free(path);
		if (renamed == NULL || renamed->base.type != STAMP_ABSENT)
			continue;
		record_row_update(renamed,
			(struct record_event){
				.kind = RECORD_RESPELLED, .source = c->source, .other = old});
		/* Removing the old name would remove the file. */
		if (c->source == SIDE_LOCAL) {
			old->run.parent_only = true;
			record_row_update(old, (struct record_event){.kind = RECORD_FORGOTTEN});
		}
	}
}

static void report_collision(
	const struct collisions *c, struct record_row *alias, const struct record_row *original)
{
	const struct stamp *stamp = &alias->seen[c->source].stamp;
	char *why = xasprintf("to the disk %s it is the same name as %s; rename one of them",
		c->target == SIDE_LOCAL ? "here" : "there",
		original != NULL ? path_name(original->path) : "that of a symlink");

	sync_report_add(c->report,
		(struct sync_item){.outcome = SYNC_CONFLICT,
			.path = alias->path,
			.detail = why,
			.remedy = SYNC_REMEDY_RENAME,
			.type = stamp->type,
			.size = stamp->size});
	deactivate(c->record, c->target, alias);
	free(why);
}

static bool resolve(const struct collisions *c, struct record_row *alias,
	const struct listing *names, struct error *err)
{
	struct record_row *original = find_original(c, alias, names);
	bool collides = alias->seen[c->target].followed;

	if (!collides && original != NULL && !is_on_source(c, original, &collides, err))
		return false;
	if (collides)
		report_collision(c, alias, original);
	else if (original != NULL)
		take_over_history(c, alias, original);
	return true;
}

bool name_collisions_resolve(struct record *record, struct tree *const trees[SIDE_COUNT],
	enum side source, struct sync_report *report, struct error *err)
{
	const struct collisions *c = &(struct collisions){.record = record,
		.trees = trees,
		.source = source,
		.target = side_other(source),
		.report = report};
	struct strlist candidates = {0};
	struct listing names = {0};

	find_candidates(c, &candidates);

	bool ok = candidates.count == 0 ||
		list_parents(c->trees[c->target], &candidates, &names, err);
	for (size_t i = 0; ok && i < candidates.count; i++) {
		struct record_row *row = record_find(c->record, candidates.items[i]);

		if (row->run.active && listing_find(&names, row->path) == NULL)
			ok = resolve(c, row, &names, err);
	}
	listing_free(&names);
	strlist_free(&candidates);
	return ok;
}
