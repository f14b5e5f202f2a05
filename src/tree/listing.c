/* Lists of entries. */
#include "ccsync/tree/listing.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"

bool listing_hash_is_current(const struct listing_entry *past, const struct stamp *now)
{
	return past->hashed && past->stamp.type == STAMP_FILE && !past->stamp.racy &&
		stamp_matches(&past->stamp, now);
}

void listing_set(
	struct listing *listing, struct listing_entry *entry, const struct listing_entry *from)
{
	const char *path = entry->path;

	*entry = *from;
	entry->path = path;
	if (entry->link != NULL)
		entry->link = arena_copy(&listing->strings, entry->link, strlen(entry->link));
}

struct listing_entry *listing_add_path(struct listing *listing, const char *path)
{
	struct listing_entry *entry = ARRAY_PUSH(listing);

	entry->path = arena_copy(&listing->strings, path, strlen(path));
	return entry;
}

struct listing_entry *listing_add(struct listing *listing, const struct listing_entry *entry)
{
	const struct listing_entry from = *entry;
	struct listing_entry *added = listing_add_path(listing, from.path);

	listing_set(listing, added, &from);
	return added;
}

static int compare_paths(const void *a, const void *b)
{
	return path_compare(
		((const struct listing_entry *)a)->path, ((const struct listing_entry *)b)->path);
}

static bool is_sorted(const struct listing *listing)
{
	for (size_t i = 1; i < listing->count; i++)
		if (compare_paths(&listing->items[i - 1], &listing->items[i]) >= 0)
			return false;
	return true;
}

void listing_sort(struct listing *listing)
{
	size_t last = 0;

	if (is_sorted(listing))
		return;
	array_sort(listing->items, listing->count, sizeof(struct listing_entry), compare_paths);
	for (size_t i = 1; i < listing->count; i++) {
		const struct listing_entry *next = &listing->items[i];

		if (strcmp(listing->items[last].path, next->path) != 0)
			listing->items[++last] = *next;
		else if (next->fault != FAULT_NONE ||
			listing->items[last].stamp.type == STAMP_ABSENT)
			listing->items[last] = *next;
	}
	listing->count = last + 1;
}

struct listing_entry *listing_find(const struct listing *listing, const char *path)
{
	const struct listing_entry key = {.path = path};

	if (listing->count == 0)
		return NULL;
	return bsearch(&key, listing->items, listing->count, sizeof(key), compare_paths);
}

void listing_free(struct listing *listing)
{
	free(listing->items);
	arena_free(&listing->strings);
	*listing = (struct listing){0};
}
