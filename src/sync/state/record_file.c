/* The record on disk, as docs/formats.md describes it. */
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/sync/state/record.h"

static const struct state_format format = {"record", 1};

enum { CHECKSUM_BYTES = 16 };
enum hash_place { HASH_UNKNOWN, HASH_AS_BASE, HASH_FOLLOWS, HASH_PLACE_COUNT };

static void write_seen(struct buf *b, const struct seen *seen, const struct base *base)
{
	const bool as_base = hash_equal(seen->hash, base->hash);

	stamp_write(b, &seen->stamp);
	buf_u8(b, !seen->hashed ? HASH_UNKNOWN : as_base ? HASH_AS_BASE : HASH_FOLLOWS);
	if (seen->hashed && !as_base)
		hash_write(b, seen->hash);
}

static bool read_seen(struct reader *r, struct seen *seen, const struct base *base)
{
	uint8_t place = 0;

	if (!stamp_read(r, &seen->stamp) || !reader_below(r, HASH_PLACE_COUNT, &place))
		return false;
	seen->hashed = place != HASH_UNKNOWN;
	seen->hash = base->hash;
	return place != HASH_FOLLOWS || hash_read(r, &seen->hash);
}

static void write_row(struct buf *b, const struct record_row *row)
{
	buf_text(b, row->path);
	buf_u32(b, row->flags & ROW_STORED_FLAGS);
	buf_u8(b, (uint8_t)row->base.type);
	hash_write(b, row->base.hash);
	buf_u64(b, row->base.size);
	buf_u32(b, (uint32_t)row->base.mode[SIDE_LOCAL] << 16 | row->base.mode[SIDE_REMOTE]);
	write_seen(b, &row->seen[SIDE_LOCAL], &row->base);
	write_seen(b, &row->seen[SIDE_REMOTE], &row->base);
}

static bool read_row(struct reader *r, struct record *record)
{
	struct record_row *row = ARRAY_PUSH(record);
	const char *path = NULL;
	uint32_t modes = 0;
	uint8_t type = 0;

	if (!reader_text(r, &path) || !path_is_safe(path) ||
		(record->count > 1 && path_compare(row[-1].path, path) >= 0) ||
		!reader_u32(r, &row->flags) || !reader_below(r, ENTRY_SPECIAL, &type) ||
		!hash_read(r, &row->base.hash) || !reader_u64(r, &row->base.size) ||
		!reader_u32(r, &modes))
		return false;
	row->path = arena_copy(&record->strings, path, strlen(path));
	row->flags &= ROW_STORED_FLAGS;
	row->base.type = (enum entry_type)type;
	row->base.mode[SIDE_LOCAL] = modes >> 16 & 07777;
	row->base.mode[SIDE_REMOTE] = modes & 07777;
	return read_seen(r, &row->seen[SIDE_LOCAL], &row->base) &&
		read_seen(r, &row->seen[SIDE_REMOTE], &row->base);
}

static bool read_header(struct reader *r, struct record *record)
{
	uint32_t removals = 0;

	if (!hash_read(r, &record->rival) || !reader_i64(r, &record->sweep_at) ||
		!reader_u32(r, &removals))
		return false;
	while (removals-- > 0) {
		struct record_removal *removal = ARRAY_PUSH(&record->removals);

		if (!reader_i64(r, &removal->time) || !reader_u64(r, &removal->files) ||
			!reader_u64(r, &removal->bytes))
			return false;
	}
	return true;
}

bool record_parse(struct record *record, struct reader body, const char *address)
{
	const char *made_for = NULL;

	if (!reader_text(&body, &made_for))
		return false;
	if (strcmp(made_for, address) != 0)
		return true;

	bool ok = read_header(&body, record);
	while (ok && body.left > 0)
		ok = read_row(&body, record);
	record->sorted = record->count;
	if (!ok)
		record_free(record);
	return ok;
}

bool record_load(struct record *record, const char *path, const char *address, struct error *err)
{
	struct buf raw = {0};
	struct reader body = {0};
	struct hash checksum = {0};
	const bool ok = state_file_read(path, &format, &raw, &body, err);

	if (ok && hash_read(&body, &checksum) &&
		hash_equal(checksum, hash_of(body.next, body.left)) &&
		record_parse(record, body, address))
		record->checksum = record->count > 0 ? checksum : (struct hash){0};
	else if (ok && raw.len > 0)
		log_warning(
			"%s is damaged, so files are compared afresh and nothing is removed", path);
	buf_free(&raw);
	return ok;
}

bool record_keeps(const struct record_row *row)
{
	return !(row->flags & ROW_FORGOTTEN) &&
		(row->base.type != ENTRY_ABSENT ||
			(row->flags & (ROW_FOLLOWED_HERE | ROW_FOLLOWED_THERE | ROW_NAMED)) ||
			(row->seen[SIDE_LOCAL].stamp.type != ENTRY_ABSENT &&
				row->seen[SIDE_REMOTE].stamp.type != ENTRY_ABSENT));
}

bool record_save(struct record *record, const char *path, const char *address, struct error *err)
{
	struct buf b = {0}, sum = {0};

	state_file_begin(&b, &format);
	hash_write(&b, (struct hash){0});

	const size_t start = b.len;
	buf_text(&b, address);
	hash_write(&b, record->rival);
	buf_u64(&b, (uint64_t)record->sweep_at);
	buf_u32(&b, (uint32_t)record->removals.count);
	for (size_t i = 0; i < record->removals.count; i++) {
		buf_u64(&b, (uint64_t)record->removals.items[i].time);
		buf_u64(&b, record->removals.items[i].files);
		buf_u64(&b, record->removals.items[i].bytes);
	}
	for (size_t i = 0; i < record->count; i++)
		if (record_keeps(&record->items[i]))
			write_row(&b, &record->items[i]);

	const struct hash checksum = hash_of(b.data + start, b.len - start);
	hash_write(&sum, checksum);
	memcpy(b.data + start - CHECKSUM_BYTES, sum.data, CHECKSUM_BYTES);

	const bool ok =
		hash_equal(checksum, record->checksum) || file_replace(path, &b, WRITE_QUICK, err);
	if (ok)
		record->checksum = checksum;
	buf_free(&sum);
	buf_free(&b);
	return ok;
}
