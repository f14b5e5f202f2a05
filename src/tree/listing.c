/* Stamps and listings. */
#include "ccsync/tree/listing.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/platform.h"

/* Linux dates files by a clock that ticks every 10 ms at worst; FAT's ticks every 2 s. */
#define FINE_TICK_NS (20 * NS_PER_MS)
#define COARSE_TICK_NS (2 * NS_PER_SECOND + FINE_TICK_NS)

/* Stored above the mode. */
enum { BIT_COARSE = 1 << 16, BIT_RACY = 1 << 17 };

static enum entry_type type_of(mode_t mode)
{
	if (S_ISREG(mode))
		return ENTRY_FILE;
	if (S_ISDIR(mode))
		return ENTRY_FOLDER;
	return S_ISLNK(mode) ? ENTRY_LINK : ENTRY_SPECIAL;
}

int64_t stamp_tick_ns(const struct stamp *stamp)
{
	return stamp->ctime_ns % NS_PER_SECOND == 0 ? COARSE_TICK_NS : FINE_TICK_NS;
}

struct stamp stamp_from_stat(const struct stat *st, int64_t now_ns)
{
	struct stamp stamp = {
		.size = (uint64_t)st->st_size,
		.mtime_ns = platform_mtime_ns(st),
		.ctime_ns = platform_ctime_ns(st),
		.inode = st->st_ino,
		.type = type_of(st->st_mode),
		.mode = st->st_mode & 07777,
	};

	stamp.racy = stamp.type == ENTRY_FILE && stamp.ctime_ns > now_ns - stamp_tick_ns(&stamp);
	return stamp;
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

bool stamp_equal(const struct stamp *a, const struct stamp *b)
{
	return a->type == b->type && a->size == b->size && a->mtime_ns == b->mtime_ns &&
		a->ctime_ns == b->ctime_ns && a->inode == b->inode && a->mode == b->mode &&
		a->coarse == b->coarse && a->racy == b->racy;
}

void stamp_write(struct buf *b, const struct stamp *stamp)
{
	buf_u8(b, (uint8_t)stamp->type);
	if (stamp->type == ENTRY_ABSENT)
		return;
	buf_u32(b, stamp->mode | (stamp->coarse ? BIT_COARSE : 0U) | (stamp->racy ? BIT_RACY : 0U));
	buf_u64(b, stamp->size);
	buf_u64(b, (uint64_t)stamp->mtime_ns);
	buf_u64(b, (uint64_t)stamp->ctime_ns);
	buf_u64(b, stamp->inode);
}

bool stamp_read(struct reader *r, struct stamp *stamp)
{
	uint8_t type = 0;
	uint32_t bits = 0;

	*stamp = (struct stamp){0};
	if (!reader_below(r, ENTRY_TYPE_COUNT, &type))
		return false;
	if (type != ENTRY_ABSENT &&
		!(reader_u32(r, &bits) && reader_u64(r, &stamp->size) && stamp->size <= INT64_MAX &&
			reader_i64(r, &stamp->mtime_ns) && reader_i64(r, &stamp->ctime_ns) &&
			reader_u64(r, &stamp->inode)))
		return false;
	stamp->type = (enum entry_type)type;
	stamp->mode = bits & 07777;
	stamp->coarse = (bits & BIT_COARSE) != 0;
	stamp->racy = (bits & BIT_RACY) != 0;
	return true;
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
