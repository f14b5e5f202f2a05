/* The record in memory, and then on disk as docs/internals/formats.md describes it. */
#include "ccsync/sync/state/record.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"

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

struct record_row *record_find_or_add(struct record *record, const char *path, size_t *cursor)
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
		if (row->run.active && row->path[0] != '\0') {
			char *parent = NULL;

			if (depth == 0 ||
				strlen(record->items[row->parent].path) !=
					path_parent_len(row->path))
				(void)listing_add_path(missing, parent = path_parent(row->path));
			free(parent);
			for (size_t up = depth; up > 0; up--)
				record->items[folders[up - 1]].run.active = true;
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
			record_find_or_add(record, missing.items[i].path, &cursor)->run.active =
				true;
		record_sort(record);
		listing_free(&missing);
	}
}

size_t record_folder_end(const struct record *record, size_t folder)
{
	size_t end = folder + 1;

	while (end < record->count &&
		path_below(record->items[end].path, record->items[folder].path) != NULL)
		end++;
	return end;
}

void record_list(
	const struct record *record, enum side side, record_filter *wanted, struct listing *listing)
{
	for (size_t i = 0; i < record->count; i++)
		if (wanted(&record->items[i]))
			*ARRAY_PUSH(listing) = record_row_entry(&record->items[i], side);
}

void record_observe(struct record *record, struct record_row *row, enum side side,
	const struct listing_entry *entry)
{
	struct listing_entry owned = *entry;

	if (entry->link != NULL)
		owned.link = arena_copy(&record->strings, entry->link, strlen(entry->link));
	record_row_update(
		row, (struct record_event){.kind = RECORD_SEEN, .side = side, .entry = &owned});
}

void record_free(struct record *record)
{
	free(record->items);
	free(record->removals.items);
	arena_free(&record->strings);
	*record = (struct record){0};
}

/* ---- On disk ---- */

static const struct state_file_format format = {"record", 2};
/* It lacks the last two bits of a row's history, and its header has a time that is not needed. */
static const struct state_file_format first_format = {"record", 1};

enum { CHECKSUM_BYTES = 16 };
enum hash_place { HASH_UNKNOWN, HASH_AS_BASE, HASH_FOLLOWS, HASH_PLACE_COUNT };

/* The bits of a row's history. */
enum {
	BIT_MADE_LOCAL = 1 << 0,
	BIT_MADE_REMOTE = 1 << 1,
	BIT_FOLLOWED_LOCAL = 1 << 2,
	BIT_FOLLOWED_REMOTE = 1 << 3,
	BIT_SENT = 1 << 4,
	BIT_NAMED = 1 << 5,
	BIT_PUSHED = 1 << 6,
	BIT_DISPUTED = 1 << 7,
	BIT_HELD = 1 << 8,
	BIT_PULLED_THROUGH = 1 << 9,
	BIT_OVERRIDES_IGNORE = 1 << 10,
	BIT_JOINED = 1 << 11,
	BIT_IGNORED = 1 << 12,
};

static uint32_t history_to_bits(struct record_history history)
{
	return (history.maker == RECORD_MAKER_LOCAL ? BIT_MADE_LOCAL : 0U) |
		(history.maker == RECORD_MAKER_REMOTE ? BIT_MADE_REMOTE : 0U) |
		(history.followed_local ? BIT_FOLLOWED_LOCAL : 0U) |
		(history.followed_remote ? BIT_FOLLOWED_REMOTE : 0U) |
		(history.sent ? BIT_SENT : 0U) | (history.named ? BIT_NAMED : 0U) |
		(history.pushed ? BIT_PUSHED : 0U) | (history.disputed ? BIT_DISPUTED : 0U) |
		(history.held ? BIT_HELD : 0U) |
		(history.pulled_through ? BIT_PULLED_THROUGH : 0U) |
		(history.overrides_ignore ? BIT_OVERRIDES_IGNORE : 0U) |
		(history.joined ? BIT_JOINED : 0U) | (history.ignored ? BIT_IGNORED : 0U);
}

static struct record_history history_from_bits(uint32_t bits)
{
	return (struct record_history){
		.maker = bits & BIT_MADE_REMOTE ? RECORD_MAKER_REMOTE
			: bits & BIT_MADE_LOCAL ? RECORD_MAKER_LOCAL
						: RECORD_MAKER_NONE,
		.followed_local = (bits & BIT_FOLLOWED_LOCAL) != 0,
		.followed_remote = (bits & BIT_FOLLOWED_REMOTE) != 0,
		.sent = (bits & BIT_SENT) != 0,
		.named = (bits & BIT_NAMED) != 0,
		.pushed = (bits & BIT_PUSHED) != 0,
		.disputed = (bits & BIT_DISPUTED) != 0,
		.held = (bits & BIT_HELD) != 0,
		.pulled_through = (bits & BIT_PULLED_THROUGH) != 0,
		.overrides_ignore = (bits & BIT_OVERRIDES_IGNORE) != 0,
		.joined = (bits & BIT_JOINED) != 0,
		.ignored = (bits & BIT_IGNORED) != 0,
	};
}

bool record_history_equal(struct record_history a, struct record_history b)
{
	return history_to_bits(a) == history_to_bits(b);
}

static void write_seen(
	struct buf *b, const struct record_seen *seen, const struct record_base *base)
{
	const bool as_base = hash_equal(seen->hash, base->hash);

	stamp_write(b, &seen->stamp);
	buf_u8(b, !seen->hashed ? HASH_UNKNOWN : as_base ? HASH_AS_BASE : HASH_FOLLOWS);
	if (seen->hashed && !as_base)
		hash_write(b, seen->hash);
}

static bool read_seen(struct reader *r, struct record_seen *seen, const struct record_base *base)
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
	buf_u32(b, history_to_bits(row->history));
	buf_u8(b, (uint8_t)row->base.type);
	hash_write(b, row->base.hash);
	buf_u64(b, row->base.size);
	buf_u32(b, (uint32_t)row->base.mode[SIDE_LOCAL] << 16 | row->base.mode[SIDE_REMOTE]);
	write_seen(b, &row->seen[SIDE_LOCAL], &row->base);
	write_seen(b, &row->seen[SIDE_REMOTE], &row->base);
}

struct hash record_row_digest(const struct record_row *row)
{
	struct buf b = {0};

	if (!record_row_is_stored(row))
		return (struct hash){0};
	write_row(&b, row);

	const struct hash digest = hash_of(b.data, b.len);
	buf_free(&b);
	return digest;
}

static bool read_row(struct reader *r, struct record *record)
{
	struct record_row *row = ARRAY_PUSH(record);
	const char *path = NULL;
	uint32_t bits = 0, modes = 0;
	uint8_t type = 0;

	if (!reader_text(r, &path) || !path_is_safe(path) ||
		(record->count > 1 && path_compare(row[-1].path, path) >= 0) ||
		!reader_u32(r, &bits) || !reader_below(r, STAMP_SPECIAL, &type) ||
		!hash_read(r, &row->base.hash) || !reader_u64(r, &row->base.size) ||
		!reader_u32(r, &modes))
		return false;
	row->path = arena_copy(&record->strings, path, strlen(path));
	row->history = history_from_bits(bits);
	row->base.type = (enum stamp_type)type;
	row->base.mode[SIDE_LOCAL] = modes >> 16 & 07777;
	row->base.mode[SIDE_REMOTE] = modes & 07777;
	return read_seen(r, &row->seen[SIDE_LOCAL], &row->base) &&
		read_seen(r, &row->seen[SIDE_REMOTE], &row->base);
}

static bool read_header(struct reader *r, struct record *record, bool first)
{
	uint32_t removals = 0;
	int64_t unused = 0;

	if (!hash_read(r, &record->other_push) || (first && !reader_i64(r, &unused)) ||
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

static bool parse(struct record *record, struct reader body, const char *address, bool first)
{
	const char *made_for = NULL;

	if (!reader_text(&body, &made_for))
		return false;
	if (address != NULL && strcmp(made_for, address) != 0)
		return true;

	bool ok = read_header(&body, record, first);
	while (ok && body.left > 0)
		ok = read_row(&body, record);
	record->sorted = record->count;
	if (!ok)
		record_free(record);
	return ok;
}

bool record_parse(struct record *record, struct reader body, const char *address)
{
	return parse(record, body, address, false);
}

bool record_load(struct record *record, const char *path, const char *address, struct error *err)
{
	struct buf raw = {0};
	struct reader body = {0};
	struct hash checksum = {0};
	const bool ok = state_file_read(path, &format, &raw, &body, err);
	const bool first = body.next == NULL;

	if (first)
		body = state_file_body(&raw, &first_format);
	if (ok && hash_read(&body, &checksum) &&
		hash_equal(checksum, hash_of(body.next, body.left)) &&
		parse(record, body, address, first))
		record->checksum = record->count > 0 ? checksum : (struct hash){0};
	else if (ok && raw.len > 0)
		log_warning("%s is damaged, so files are compared again by their content and "
			    "nothing is removed",
			path);
	buf_free(&raw);
	return ok;
}

bool record_save(struct record *record, const char *path, const char *address, struct error *err)
{
	struct buf b = {0}, sum = {0};

	state_file_begin(&b, &format);
	hash_write(&b, (struct hash){0});

	const size_t start = b.len;
	buf_text(&b, address);
	hash_write(&b, record->other_push);
	buf_u32(&b, (uint32_t)record->removals.count);
	for (size_t i = 0; i < record->removals.count; i++) {
		buf_u64(&b, (uint64_t)record->removals.items[i].time);
		buf_u64(&b, record->removals.items[i].files);
		buf_u64(&b, record->removals.items[i].bytes);
	}
	for (size_t i = 0; i < record->count; i++)
		if (record_row_is_stored(&record->items[i]))
			write_row(&b, &record->items[i]);

	const struct hash checksum = hash_of(b.data + start, b.len - start);
	hash_write(&sum, checksum);
	memcpy(b.data + start - CHECKSUM_BYTES, sum.data, CHECKSUM_BYTES);

	const bool ok = hash_equal(checksum, record->checksum) ||
		file_replace(path, &b, FILE_WRITE_QUICK, err);
	if (ok)
		record->checksum = checksum;
	buf_free(&sum);
	buf_free(&b);
	return ok;
}
