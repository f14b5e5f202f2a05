/* A disk's rules for names are not guessed: where two rows may be one file, a listing tells. */
#include "ccsync/sync/observe/name_collisions.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/tree/query.h"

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
	return row->seen[side].stamp.type != ENTRY_ABSENT;
}

/* The first row after `top` that is not inside it. */
static struct record_row *end_of(const struct record *record, struct record_row *top)
{
	struct record_row *row = top + 1;

	while (row < record->items + record->count && path_below(row->path, top->path) != NULL)
		row++;
	return row;
}

static void take_out(struct round *round, struct record_row *top)
{
	for (struct record_row *row = top, *end = end_of(&round->record, top); row < end; row++) {
		row->flags &= ~(uint32_t)ROW_ACTIVE;
		row->seen[round->target] = (struct seen){0};
	}
}

/* Two new folders would be merged without a sign, so the second waits until the first is there. */
static void stagger_new_folders(struct round *round)
{
	struct tally tally = {0};

	for (size_t i = 1; i < round->record.count; i++) {
		struct record_row *row = &round->record.items[i];

		if ((row->flags & ROW_ACTIVE) && !has(row, round->target) &&
			row->seen[round->source].stamp.type == ENTRY_FOLDER &&
			count_path(&tally, row->path, true) > 1) {
			take_out(round, row);
			round->again = true;
		}
	}
	tally_free(&tally);
}

/* A push forgets a name that was respelled. A pull removes nothing, so there it may come back. */
static bool needs_proof(const struct round *round, const struct record_row *row)
{
	return (row->flags & ROW_ACTIVE) && row->path[0] != '\0' && has(row, round->source) &&
		has(row, round->target) && row->seen[round->target].stamp.type != ENTRY_UNKNOWN &&
		(row->base.type == ENTRY_ABSENT || round->source == SIDE_REMOTE);
}

static void find_suspects(const struct round *round, struct strlist *suspects)
{
	const struct record *record = &round->record;
	struct tally tally = {0};
	size_t first = 0;

	while (first < record->count && !needs_proof(round, &record->items[first]))
		first++;
	for (size_t i = 0; first < record->count && i < record->count; i++)
		if (has(&record->items[i], round->target))
			(void)count_row(&tally, &record->items[i], round->target, true);
	for (size_t i = first; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		if (needs_proof(round, row) &&
			((round->target == SIDE_LOCAL && row->seen[SIDE_LOCAL].followed) ||
				count_row(&tally, row, round->target, false) > 1))
			strlist_add(suspects, row->path);
	}
	tally_free(&tally);
}

static bool list_beside(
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

	const struct scan scan = {(const char *const *)folders.items, folders.count, .depth = 1};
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
static struct record_row *find_twin(
	const struct round *round, const struct record_row *alias, const struct listing *names)
{
	for (size_t i = 1; i < round->record.count; i++) {
		struct record_row *row = &round->record.items[i];

		if (are_alike(alias, row, round->target) &&
			(listing_find(names, row->path) != NULL ||
				(row->base.type != ENTRY_ABSENT &&
					alias->base.type == ENTRY_ABSENT)))
			return row;
	}
	return NULL;
}

static bool is_on_source(
	struct round *round, const struct record_row *row, bool *there, struct error *err)
{
	struct listing one = {0};
	const struct entry *entry = listing_add_path(&one, row->path);
	const bool known = (row->flags & ROW_ACTIVE) != 0;
	const bool ok = known || tree_stat(round->trees[round->source], &one, err);

	*there = known ? has(row, round->source) : entry->stamp.type != ENTRY_ABSENT;
	listing_free(&one);
	return ok;
}

static void inherit(struct round *round, const struct record_row *alias, struct record_row *twin)
{
	const uint32_t past = ROW_MADE_HERE | ROW_MADE_THERE | ROW_DISPUTED |
		(round->source == SIDE_LOCAL ? ROW_SENT : 0);

	for (struct record_row *old = twin, *end = end_of(&round->record, twin); old < end; old++) {
		char *path = xasprintf("%s%s", alias->path, old->path + strlen(twin->path));
		struct record_row *heir = record_find(&round->record, path);

		free(path);
		if (heir == NULL || heir->base.type != ENTRY_ABSENT)
			continue;
		heir->base = old->base;
		heir->flags |= old->flags & past;
		/* Removing the old name would remove the file. */
		if (round->source == SIDE_LOCAL)
			old->flags |= ROW_ON_THE_WAY | ROW_FORGOTTEN;
	}
}

static void report_clash(
	struct round *round, struct record_row *alias, const struct record_row *twin)
{
	const struct stamp *stamp = &alias->seen[round->source].stamp;
	char *why = xasprintf("to the disk %s it is the same name as %s; rename one of them",
		round->target == SIDE_LOCAL ? "here" : "there",
		twin != NULL ? path_name(twin->path) : "that of a link");

	report_add(round->report,
		(struct sync_item){OUTCOME_CONFLICT, alias->path, why, stamp->type, stamp->size});
	take_out(round, alias);
	free(why);
}

static bool settle(struct round *round, struct record_row *alias, const struct listing *names,
	struct error *err)
{
	struct record_row *twin = find_twin(round, alias, names);
	bool clashes = alias->seen[round->target].followed;

	if (!clashes && twin != NULL && !is_on_source(round, twin, &clashes, err))
		return false;
	if (clashes)
		report_clash(round, alias, twin);
	else if (twin != NULL)
		inherit(round, alias, twin);
	return true;
}

bool twins_settle(struct round *round, struct error *err)
{
	struct strlist suspects = {0};
	struct listing names = {0};

	if (!round->last && !round->options->dry_run)
		stagger_new_folders(round);
	find_suspects(round, &suspects);

	bool ok = suspects.count == 0 ||
		list_beside(round->trees[round->target], &suspects, &names, err);
	for (size_t i = 0; ok && i < suspects.count; i++) {
		struct record_row *row = record_find(&round->record, suspects.items[i]);

		if ((row->flags & ROW_ACTIVE) && listing_find(&names, row->path) == NULL)
			ok = settle(round, row, &names, err);
	}
	listing_free(&names);
	strlist_free(&suspects);
	return ok;
}
