/* Taking, comparing and encoding stamps. */
#include "ccsync/tree/stamp.h"

#include "ccsync/os/clock.h"
#include "ccsync/os/platform.h"

/* Linux dates files by a clock that ticks every 10 ms at worst; FAT's ticks every 2 s. */
#define FINE_TICK_NS (20 * NS_PER_MS)
#define COARSE_TICK_NS (2 * NS_PER_SECOND + FINE_TICK_NS)

/* Stored above the mode. */
enum { BIT_COARSE = 1 << 16, BIT_RACY = 1 << 17 };

static enum stamp_type type_of(mode_t mode)
{
	if (S_ISREG(mode))
		return STAMP_FILE;
	if (S_ISDIR(mode))
		return STAMP_FOLDER;
	return S_ISLNK(mode) ? STAMP_LINK : STAMP_SPECIAL;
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

	stamp.racy = stamp.type == STAMP_FILE && stamp.ctime_ns > now_ns - stamp_tick_ns(&stamp);
	return stamp;
}

bool stamp_matches(const struct stamp *then, const struct stamp *now)
{
	if (then->type == STAMP_UNKNOWN)
		return true;
	if (then->type != now->type)
		return false;
	if (then->type == STAMP_ABSENT || then->type == STAMP_FOLDER)
		return true;
	if (then->size != now->size)
		return false;
	if (then->coarse || now->coarse)
		return then->mtime_ns / NS_PER_SECOND == now->mtime_ns / NS_PER_SECOND;
	return then->mtime_ns == now->mtime_ns && then->ctime_ns == now->ctime_ns &&
		then->inode == now->inode;
}

bool stamp_same_content(const struct stamp *then, const struct stamp *now)
{
	struct stamp relinked = *then;

	relinked.ctime_ns = now->ctime_ns;
	relinked.inode = now->inode;
	return then->type == STAMP_FILE && stamp_matches(&relinked, now);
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
	if (stamp->type == STAMP_ABSENT)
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
	if (!reader_below(r, STAMP_TYPE_COUNT, &type))
		return false;
	if (type != STAMP_ABSENT &&
		!(reader_u32(r, &bits) && reader_u64(r, &stamp->size) && stamp->size <= INT64_MAX &&
			reader_i64(r, &stamp->mtime_ns) && reader_i64(r, &stamp->ctime_ns) &&
			reader_u64(r, &stamp->inode)))
		return false;
	stamp->type = (enum stamp_type)type;
	stamp->mode = bits & 07777;
	stamp->coarse = (bits & BIT_COARSE) != 0;
	stamp->racy = (bits & BIT_RACY) != 0;
	return true;
}
