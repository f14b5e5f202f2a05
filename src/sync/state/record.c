/* The record in memory. */
#include "ccsync/sync/state/record.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"

static int compare_rows(const void *a, const void *b)
{
	return path_compare(
		((const struct record_row *)a)->path, ((const struct record_row *)b)->path);
}

struct record_row *record_find(const struct record *record, const char *path)
{
	const struct record_row key = {.path = path};

	if (record->sorted == 0)
		return NULL;
	return bsearch(&key, record->items, record->sorted, sizeof(key), compare_rows);
}

struct record_row *record_row(struct record *record, const char *path, size_t *cursor)
{
	for (; *cursor < record->sorted; ++*cursor) {
		const int order = path_compare(record->items[*cursor].path, path);

		if (order == 0)
			return &record->items[*cursor];
		if (order > 0)
			break;
	}

	struct record_row *row = ARRAY_PUSH(record);
	row->path = arena_copy(&record->strings, path, strlen(path));
	return row;
}

/* Merges from the back, so that only the new rows need room of their own. */
void record_sort(struct record *record)
{
	size_t old = record->sorted, added = record->count - old;

	record->sorted = record->count;
	if (old == 0 || added == 0)
		return;

	struct record_row *new = xcalloc(added, sizeof(*new));
	memcpy(new, record->items + old, added * sizeof(*new));
	for (size_t to = record->count; added > 0;) {
		const bool from_old =
			old > 0 && compare_rows(&record->items[old - 1], &new[added - 1]) > 0;

		record->items[--to] = from_old ? record->items[--old] : new[--added];
	}
	free(new);
}

/* Links the active rows, and lists the parents that have no row. */
static void link_rows(struct record *record, struct listing *missing)
{
	uint32_t folders[PATH_DEPTH_MAX + 2];
	size_t depth = 0;

	for (size_t i = 0; i < record->count; i++) {
		struct record_row *row = &record->items[i];

		while (depth > 0 &&
			path_below(row->path, record->items[folders[depth - 1]].path) == NULL)
			depth--;
		row->parent = depth > 0 ? folders[depth - 1] : 0;
		if ((row->flags & ROW_ACTIVE) && row->path[0] != '\0') {
			char *parent = NULL;

			if (depth == 0 ||
				strlen(record->items[row->parent].path) !=
					path_parent_len(row->path))
				(void)listing_add_path(missing, parent = path_parent(row->path));
			free(parent);
			for (size_t up = depth; up > 0; up--)
				record->items[folders[up - 1]].flags |= ROW_ACTIVE;
		}
		if (depth < COUNT_OF(folders))
			folders[depth++] = (uint32_t)i;
	}
}

void record_link(struct record *record)
{
	for (bool complete = false; !complete;) {
		struct listing missing = {0};
		size_t cursor = 0;

		link_rows(record, &missing);
		complete = missing.count == 0;
		listing_sort(&missing);
		for (size_t i = 0; i < missing.count; i++)
			record_row(record, missing.items[i].path, &cursor)->flags |= ROW_ACTIVE;
		record_sort(record);
		listing_free(&missing);
	}
}

void record_observe(struct record *record, struct seen *seen, const struct entry *entry)
{
	const struct seen before = *seen;

	*seen = (struct seen){entry->stamp, entry->hash, .fault = entry->fault,
		.hashed = entry->hashed, .followed = entry->followed};
	if (entry->stamp.type == ENTRY_LINK && entry->link != NULL) {
		seen->link = arena_copy(&record->strings, entry->link, strlen(entry->link));
		seen->hash = hash_of(entry->link, strlen(entry->link));
		seen->hashed = true;
	} else if (entry->stamp.type == ENTRY_FOLDER) {
		/* Its times say nothing. Its inode shows when two names lead to it. */
		*seen = (struct seen){{.inode = entry->stamp.inode,
					      .type = ENTRY_FOLDER,
					      .mode = entry->stamp.mode},
			.fault = entry->fault, .followed = entry->followed};
	} else if (!seen->hashed && before.hashed && !before.stamp.racy &&
		before.stamp.type == ENTRY_FILE && stamp_matches(&before.stamp, &entry->stamp)) {
		seen->hash = before.hash;
		seen->hashed = true;
		seen->stamp.racy = false;
	}
}

uint32_t record_followed(const struct record_row *row)
{
	if (row->path[0] == '\0')
		return 0;
	return (row->seen[SIDE_LOCAL].followed ? ROW_FOLLOWED_HERE : 0U) |
		(row->seen[SIDE_REMOTE].followed ? ROW_FOLLOWED_THERE : 0U);
}

bool record_is_named(const struct record_row *row)
{
	return (row->flags & (ROW_LIFTED | ROW_RESULT)) == ROW_LIFTED;
}

struct entry record_entry(const struct record_row *row, enum side side)
{
	const struct seen *seen = &row->seen[side];

	return (struct entry){row->path, .stamp = seen->stamp, .hash = seen->hash,
		.hashed = seen->hashed || seen->stamp.type == ENTRY_FOLDER};
}

void record_agree(struct record_row *row, enum side maker)
{
	const struct seen *seen = &row->seen[maker == SIDE_COUNT ? SIDE_LOCAL : maker];
	const struct hash hash = seen->stamp.type == ENTRY_FOLDER ? (struct hash){0} : seen->hash;

	if (row->base.type != seen->stamp.type || !hash_equal(row->base.hash, hash)) {
		row->flags &= ~(uint32_t)(ROW_MADE_HERE | ROW_MADE_THERE);
		row->flags |= maker == SIDE_COUNT ? 0 : (uint32_t)ROW_MADE_HERE << maker;
	}
	row->base = (struct base){hash, seen->stamp.size, seen->stamp.type,
		{row->seen[SIDE_LOCAL].stamp.mode, row->seen[SIDE_REMOTE].stamp.mode}};
	row->flags &= ~(uint32_t)(ROW_DISPUTED | ROW_HELD | ROW_FORGOTTEN);
}

void record_free(struct record *record)
{
	free(record->items);
	free(record->removals.items);
	arena_free(&record->strings);
	*record = (struct record){0};
}
