/* The catalog's two files: a short list of the snapshots, and the rows of them all. */
#include "ccsync/jobs/snapshot/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"

/* Tables are indexed by a snapshot's number. */
enum { NUMBER_MAX = 10 * 1000 * 1000 };

/* Each is also the name of its file. */
static const struct state_file_format list_format = {"snapshots", 1};
static const struct state_file_format rows_format = {"contents", 1};

static const char *keep(struct catalog *catalog, const char *text)
{
	return text[0] != '\0' ? arena_copy(&catalog->strings, text, strlen(text)) : "";
}

static bool read_snapshot(struct reader *in, struct catalog_snapshot *snapshot)
{
	uint8_t state = 0;
	const bool ok = reader_text(in, &snapshot->folder) && reader_i64(in, &snapshot->used) &&
		reader_u32(in, &snapshot->number) && reader_below(in, CATALOG_STATE_COUNT, &state);

	snapshot->state = (enum catalog_state)state;
	return ok && snapshot->folder[0] == '/' && snapshot->folder[1] != '\0' &&
		path_is_safe(snapshot->folder + 1) && snapshot->used >= 0 &&
		snapshot->number <= NUMBER_MAX &&
		(snapshot->number == 0) == (snapshot->state == CATALOG_UNFINISHED);
}

bool catalog_parse_snapshots(struct catalog *catalog, struct reader body)
{
	for (struct catalog_snapshot snapshot; body.left > 0;) {
		if (!read_snapshot(&body, &snapshot)) {
			catalog->snapshots.count = 0;
			return false;
		}
		snapshot.folder = keep(catalog, snapshot.folder);
		*ARRAY_PUSH(&catalog->snapshots) = snapshot;
	}
	return true;
}

static bool read_row(struct reader *in, struct catalog_row *row)
{
	uint8_t origin = 0, writable = 0, edited = 0;
	const bool ok = reader_text(in, &row->path) && reader_text(in, &row->link) &&
		hash_read(in, &row->hash) && stamp_read(in, &row->stamp) &&
		reader_u32(in, &row->first) && reader_u32(in, &row->last) &&
		reader_below(in, CATALOG_ORIGIN_COUNT, &origin) && reader_below(in, 2, &writable) &&
		reader_below(in, 2, &edited);

	row->origin = (enum catalog_origin)origin;
	row->writable = writable != 0;
	row->edited = edited != 0;
	return ok && row->path[0] != '\0' && path_is_safe(row->path) && row->first > 0 &&
		row->first <= row->last && row->last <= NUMBER_MAX;
}

static void write_row(struct buf *out, const struct catalog_row *row)
{
	buf_text(out, row->path);
	buf_text(out, row->link);
	hash_write(out, row->hash);
	stamp_write(out, &row->stamp);
	buf_u32(out, row->first);
	buf_u32(out, row->last);
	buf_u8(out, (uint8_t)row->origin);
	buf_u8(out, row->writable);
	buf_u8(out, row->edited);
}

static void add_row(struct catalog *catalog, struct catalog_row row)
{
	row.path = keep(catalog, row.path);
	row.link = keep(catalog, row.link);
	*ARRAY_PUSH(&catalog->rows) = row;
}

bool catalog_parse_rows(struct catalog *catalog, struct reader body)
{
	for (struct catalog_row row; body.left > 0; add_row(catalog, row)) {
		if (!read_row(&body, &row)) {
			catalog->rows.count = 0;
			return false;
		}
	}
	return true;
}

/* A damaged file counts as missing: nothing is then linked to, or cleared, by what it said. */
static bool load(struct catalog *catalog, const struct state_file_format *format,
	bool (*parse)(struct catalog *, struct reader), struct error *err)
{
	char *path = path_join(catalog->folder, format->name);
	struct buf raw = {0};
	struct reader body = {0};
	const bool ok = state_file_read(path, format, &raw, &body, err);

	if (ok)
		(void)parse(catalog, body);
	buf_free(&raw);
	free(path);
	return ok;
}

/* Frees `body`. */
static bool save(const struct catalog *catalog, const struct state_file_format *format,
	struct buf *body, struct error *err)
{
	char *path = path_join(catalog->folder, format->name);
	const bool ok = state_file_save(format, path, body, err);

	buf_free(body);
	free(path);
	return ok;
}

bool catalog_open(struct catalog *catalog, const struct project *project, const char *remote,
	enum catalog_access access, struct error *err)
{
	*catalog = (struct catalog){
		.folder = xasprintf("%s/" TREE_STATE "/snapshots/%s", project->root, remote),
		.lock = -1};

	char *lock = path_join(catalog->folder, "lock");
	const bool ok = access != CATALOG_WRITE ||
		(file_make_folders(catalog->folder, 0700, err) &&
			file_lock(lock, &catalog->lock, err));
	const bool busy = access == CATALOG_WRITE_IF_FREE && !file_try_lock(lock, &catalog->lock);

	free(lock);
	if (ok && access == CATALOG_WRITE)
		state_file_sweep(catalog->folder, "*");
	return ok && (busy || load(catalog, &list_format, catalog_parse_snapshots, err));
}

bool catalog_load_rows(struct catalog *catalog, struct error *err)
{
	return catalog->rows.count > 0 || load(catalog, &rows_format, catalog_parse_rows, err);
}

void catalog_close(struct catalog *catalog)
{
	fd_close(&catalog->lock);
	arena_free(&catalog->strings);
	free(catalog->snapshots.items);
	free(catalog->rows.items);
	free(catalog->folder);
}

struct catalog_snapshot *catalog_find(const struct catalog *catalog, const char *path)
{
	for (size_t i = 0; i < catalog->snapshots.count; i++)
		if (path_below(path, catalog->snapshots.items[i].folder) != NULL)
			return &catalog->snapshots.items[i];
	return NULL;
}

struct catalog_snapshot *catalog_add(struct catalog *catalog, const char *folder)
{
	struct catalog_snapshot *snapshot = ARRAY_PUSH(&catalog->snapshots);

	snapshot->folder = keep(catalog, folder);
	return snapshot;
}

void catalog_drop(struct catalog *catalog, struct catalog_snapshot *snapshot)
{
	*snapshot = catalog->snapshots.items[--catalog->snapshots.count];
}

bool catalog_save(const struct catalog *catalog, struct error *err)
{
	struct buf body = {0};

	for (size_t i = 0; i < catalog->snapshots.count; i++) {
		const struct catalog_snapshot *snapshot = &catalog->snapshots.items[i];

		buf_text(&body, snapshot->folder);
		buf_u64(&body, (uint64_t)snapshot->used);
		buf_u32(&body, snapshot->number);
		buf_u8(&body, (uint8_t)snapshot->state);
	}
	return save(catalog, &list_format, &body, err);
}

static int compare_rows(const void *a, const void *b)
{
	return path_compare(
		((const struct catalog_row *)a)->path, ((const struct catalog_row *)b)->path);
}

void catalog_rows_sort(struct catalog_rows *rows)
{
	array_sort(rows->items, rows->count, sizeof(*rows->items), compare_rows);
}

struct catalog_rows catalog_rows_of(
	const struct catalog *catalog, const struct catalog_snapshot *snapshot)
{
	struct catalog_rows rows = {0};

	for (size_t i = 0; i < catalog->rows.count; i++) {
		const struct catalog_row *row = &catalog->rows.items[i];

		if (row->first <= snapshot->number && snapshot->number <= row->last)
			*ARRAY_PUSH(&rows) = *row;
	}
	catalog_rows_sort(&rows);
	return rows;
}

struct catalog_row *catalog_rows_find(const struct catalog_rows *rows, const char *path)
{
	const struct catalog_row key = {.path = path};

	return rows->count > 0 ? bsearch(&key, rows->items, rows->count, sizeof(key), compare_rows)
			       : NULL;
}

bool catalog_row_is_intact(const struct catalog_row *row, const struct listing_entry *found)
{
	if (row->stamp.type != found->stamp.type)
		return false;
	if (row->stamp.type == STAMP_LINK)
		return found->link != NULL && strcmp(row->link, found->link) == 0;
	return row->stamp.type == STAMP_FOLDER || stamp_same_content(&row->stamp, &found->stamp);
}

static bool is_same_version(const struct catalog_row *a, const struct catalog_row *b)
{
	return hash_equal(a->hash, b->hash) && stamp_equal(&a->stamp, &b->stamp) &&
		strcmp(a->link, b->link) == 0 && a->origin == b->origin &&
		a->writable == b->writable && a->edited == b->edited;
}

static uint32_t highest_number(const struct catalog *catalog)
{
	uint32_t highest = 0;

	for (size_t i = 0; i < catalog->snapshots.count; i++)
		highest = MAX_OF(highest, catalog->snapshots.items[i].number);
	for (size_t i = 0; i < catalog->rows.count; i++)
		highest = MAX_OF(highest, catalog->rows.items[i].last);
	return highest;
}

/* The rows are saved first: under a number that the list lacks, they do no harm. */
bool catalog_commit(struct catalog *catalog, struct catalog_snapshot *snapshot,
	const struct catalog_rows *rows, struct error *err)
{
	const uint32_t number = highest_number(catalog) + 1;
	struct map latest = {0};
	struct buf body = {0};

	for (size_t i = 0; i < catalog->rows.count; i++) {
		const struct catalog_row *row = &catalog->rows.items[i];

		if (row->last == number - 1)
			map_put(&latest, row->path, strlen(row->path), i);
	}
	for (size_t i = 0, at = 0; i < rows->count; i++) {
		struct catalog_row row = rows->items[i];

		row.first = row.last = number;
		if (map_get(&latest, row.path, strlen(row.path), &at) &&
			is_same_version(&catalog->rows.items[at], &row))
			catalog->rows.items[at].last = number;
		else
			add_row(catalog, row);
	}
	map_free(&latest);
	for (size_t i = 0; i < catalog->rows.count; i++)
		write_row(&body, &catalog->rows.items[i]);
	if (!save(catalog, &rows_format, &body, err))
		return false;
	snapshot->number = number;
	snapshot->state = CATALOG_WHOLE;
	snapshot->used = clock_wall_seconds();
	return catalog_save(catalog, err);
}
