/* Stamps and listings. */
#include "ccsync/tree/listing.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/clock.h"
#include "ccsync/base/path.h"
#include "ccsync/base/platform.h"

/* Linux dates files by a clock that ticks every 10 ms at worst; FAT's ticks every 2 s. */
#define FINE_TICK_NS (20 * NS_PER_MS)
#define COARSE_TICK_NS (2 * NS_PER_SECOND + FINE_TICK_NS)

static enum entry_type type_of(mode_t mode)
{
	if (S_ISREG(mode))
		return ENTRY_FILE;
	if (S_ISDIR(mode))
		return ENTRY_FOLDER;
	return S_ISLNK(mode) ? ENTRY_LINK : ENTRY_SPECIAL;
}

struct stamp stamp_from_stat(const struct stat *st, int64_t now_ns)
{
	const int64_t ctime_ns = platform_ctime_ns(st);
	const int64_t tick = ctime_ns % NS_PER_SECOND == 0 ? COARSE_TICK_NS : FINE_TICK_NS;

	return (struct stamp){
		.size = (uint64_t)st->st_size,
		.mtime_ns = platform_mtime_ns(st),
		.ctime_ns = ctime_ns,
		.inode = st->st_ino,
		.type = type_of(st->st_mode),
		.mode = st->st_mode & 07777,
		.racy = S_ISREG(st->st_mode) && ctime_ns > now_ns - tick,
	};
}

bool stamp_matches(const struct stamp *then, const struct stamp *now)
{
	if (then->type == ENTRY_UNKNOWN)
		return true;
	if (then->type != now->type)
		return false;
	if (then->type == ENTRY_ABSENT || then->type == ENTRY_FOLDER)
		return true;
	if (then->size != now->size)
		return false;
	if (then->coarse || now->coarse)
		return then->mtime_ns / NS_PER_SECOND == now->mtime_ns / NS_PER_SECOND;
	return then->mtime_ns == now->mtime_ns && then->ctime_ns == now->ctime_ns &&
		then->inode == now->inode;
}

void listing_set(struct listing *listing, struct entry *entry, const struct entry *from)
{
	const char *path = entry->path;

	*entry = *from;
	entry->path = path;
	if (entry->link != NULL)
		entry->link = arena_copy(&listing->strings, entry->link, strlen(entry->link));
}

struct entry *listing_add_path(struct listing *listing, const char *path)
{
	struct entry *entry = ARRAY_PUSH(listing);

	entry->path = arena_copy(&listing->strings, path, strlen(path));
	return entry;
}

struct entry *listing_add(struct listing *listing, const struct entry *entry)
{
	const struct entry from = *entry;
	struct entry *added = listing_add_path(listing, from.path);

	listing_set(listing, added, &from);
	return added;
}

static int compare_paths(const void *a, const void *b)
{
	return path_compare(((const struct entry *)a)->path, ((const struct entry *)b)->path);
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
	array_sort(listing->items, listing->count, sizeof(struct entry), compare_paths);
	for (size_t i = 1; i < listing->count; i++) {
		const struct entry *next = &listing->items[i];

		if (strcmp(listing->items[last].path, next->path) != 0)
			listing->items[++last] = *next;
		else if (next->fault != FAULT_NONE ||
			listing->items[last].stamp.type == ENTRY_ABSENT)
			listing->items[last] = *next;
	}
	listing->count = last + 1;
}

struct entry *listing_find(const struct listing *listing, const char *path)
{
	const struct entry key = {.path = path};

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
