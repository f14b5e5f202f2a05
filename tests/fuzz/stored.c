/* The files that ccsync keeps. What can be read must survive being written and read again. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/history/code.h"
#include "ccsync/jobs/snapshot/catalog.h"
#include "ccsync/os/file.h"
#include "ccsync/storage/layout.h"
#include "ccsync/sync/state/record.h"
#include "ccsync/sync/state/results.h"
#include "ccsync/transfer/journal.h"
#include "fuzz.h"
#include "jobs/history/code_store.h"

#define ADDRESS "cluster:thesis"

enum { CHECKSUM_BYTES = 16 };

/* A fixture, without its first line and `skipped` more bytes. */
static void seed_body(const char *path, size_t skipped)
{
	struct buf seed = {0};
	struct error err;

	REQUIRE(file_read(&seed, path, SIZE_MAX / 2, NULL, &err));
	buf_consume(&seed, strcspn(buf_string(&seed), "\n") + 1 + skipped);
	seed_add(&seed);
}

static void check_saved(struct record *record)
{
	struct record again = {0};
	struct error err;
	size_t kept = 0;

	(void)unlink("record");
	REQUIRE(record_save(record, "record", ADDRESS, &err) &&
		record_load(&again, "record", ADDRESS, &err));
	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i],
					*loaded = record_find(&again, row->path);

		REQUIRE((loaded != NULL) == record_row_is_stored(row));
		kept += loaded != NULL;
		for (size_t side = 0; loaded != NULL && side < SIDE_COUNT; side++)
			REQUIRE(record_history_equal(loaded->history, row->history) &&
				hash_equal(loaded->base.hash, row->base.hash) &&
				loaded->base.mode[side] == row->base.mode[side] &&
				stamp_equal(&loaded->seen[side].stamp, &row->seen[side].stamp));
	}
	REQUIRE(again.count == kept && again.removals.count == record->removals.count);
	record_free(&again);
}

static void run_record(struct reader input)
{
	struct record record = {0};

	if (record_parse(&record, input, ADDRESS) && record.count > 0) {
		check_saved(&record);
		for (size_t i = 0; i < record.count; i++) {
			REQUIRE(path_is_safe(record.items[i].path));
			record.items[i].run.active = true;
		}
		record_link(&record);
		for (size_t i = 1; i < record.count; i++)
			REQUIRE(path_below(record.items[i].path,
					record.items[record.items[i].parent].path) != NULL);
	}
	record_free(&record);
}

static void seed_record(void)
{
	seed_body(FIXTURES "sync/record-v2", CHECKSUM_BYTES);
}

static void run_journal(struct reader input)
{
	char *path = scratch_write("journal", "ccsync journal 1\n", input);
	struct journal *journal = NULL, *again = NULL;
	struct error err;

	REQUIRE(journal_open(&journal, path, &err));
	for (size_t i = 0; i < journal->count; i++) {
		const struct journal_note *note = &journal->items[i];
		char *temporary = tree_temporary_name(note->path, note->run.text);

		REQUIRE(path_is_safe(note->path) && journal_find(journal, note->path) <= i);
		REQUIRE(path_parent_len(temporary) == path_parent_len(note->path));
		free(temporary);
	}
	/* A note that is added after a torn end must not be lost in it. */
	journal_add(journal,
		&(struct journal_note){.kind = JOURNAL_INTENT, .path = "new", .run = {"0123abcd"}});
	REQUIRE(journal_flush(journal, &err) && journal_open(&again, path, &err));
	REQUIRE(again->count == journal->count + 1);
	journal_free(again);
	journal_free(journal);
	free(path);
}

static void seed_journal(void)
{
	seed_body(FIXTURES "sync/journal-v1", 0);
}

static void run_results(struct reader input)
{
	struct listing results = {0};
	struct error err;

	free(scratch_write(TREE_STATE "/results", "", input));
	if (!results_load(".", &results, &err))
		REQUIRE(strstr(err.message, "newer version") != NULL && results.count == 0);
	for (size_t i = 0; i < results.count; i++)
		REQUIRE(listing_find(&results, results.items[i].path) == &results.items[i]);
	listing_free(&results);
}

static void seed_results(void)
{
	seed_file(FIXTURES "sync/results-v1");
	seed_file(FIXTURES "sync/results-v2");
}

static void run_layout(struct reader input)
{
	char *path = scratch_write("survey", "ccsync survey 1\n", input);
	struct layout layout = {0};
	bool whole = true;

	layout_load(&layout, path);
	if (layout.home != NULL) {
		free(layout_expand(&layout, "~/{initial}/{user}/$SCRATCH/${X}", &whole));
		free(layout_show(&layout, "/cluster/home/alice/thesis"));
		REQUIRE(layout_area(&layout, "/cluster/scratch/alice/t") < LAYOUT_AREA_COUNT);
	}
	layout_free(&layout);
	free(path);
}

static void seed_layout(void)
{
	seed_body(FIXTURES "project/survey-v1", 0);
}

/* The input is the index and the content, and then a piece of a list that is added to them. */
static void run_history(struct reader input)
{
	struct code_store *store = NULL;
	struct buf piece = {0}, pieces = {0};
	struct code code;
	struct error err;

	free(scratch_write(TREE_STATE "/history/index", "ccsync history 1\n", input_part(&input)));
	free(scratch_write(TREE_STATE "/history/content", "", input_part(&input)));
	buf_add(&piece, input.next, input.left);
	hash_write(&pieces, hash_of(piece.data, piece.len));
	REQUIRE(code_store_open(&store, ".", CODE_STORE_WRITE, &err) &&
		code_store_add(store, &piece, &err) && code_store_add(store, &pieces, &err) &&
		code_store_save(store, &err));
	code_store_close(store);

	const struct hash_text name = hash_hex(hash_of(pieces.data, pieces.len));
	(void)code_open(&code, ".", &(struct job){.parts.code = name.text}, &err);
	REQUIRE(code_store_get(code.store, hash_of(piece.data, piece.len), &pieces));
	for (size_t i = 0; i < code.files.count; i++) {
		const struct listing_entry *file = &code.files.items[i];

		REQUIRE(path_is_safe(file->path) && listing_find(&code.files, file->path) == file);
		if (code_store_get(code.store, file->hash, &piece))
			REQUIRE(hash_equal(hash_of(piece.data, piece.len), file->hash));
	}
	code_close(&code);
	buf_free(&pieces);
	buf_free(&piece);
}

static void seed_history(void)
{
	struct buf seed = {0}, index = {0}, content = {0};
	struct error err;

	REQUIRE(file_read(&index, FIXTURES "history-1/index", SIZE_MAX / 2, NULL, &err) &&
		file_read(&content, FIXTURES "history-1/content", SIZE_MAX / 2, NULL, &err));
	buf_consume(&index, strcspn(buf_string(&index), "\n") + 1);
	buf_add(&seed, index.data, index.len);
	buf_add_text(&seed, PART_END);
	buf_add(&seed, content.data, content.len);
	buf_add_text(&seed, PART_END);
	buf_text(&seed, "a");
	buf_u8(&seed, 0);
	buf_u64(&seed, 5);
	hash_write(&seed, hash_of("then\n", 5));
	seed_add(&seed);
	buf_free(&content);
	buf_free(&index);
}

/* The input is the list of snapshots, and then their rows. */
static void run_snapshots(struct reader input)
{
	struct catalog catalog = {.lock = -1};

	(void)catalog_parse_snapshots(&catalog, input_part(&input));
	(void)catalog_parse_rows(&catalog, input);
	for (size_t i = 0; i < catalog.snapshots.count; i++) {
		const struct catalog_snapshot *snapshot = &catalog.snapshots.items[i];
		struct catalog_rows rows = catalog_rows_of(&catalog, snapshot);

		REQUIRE(catalog_find(&catalog, snapshot->folder) != NULL);
		for (size_t k = 0; k < rows.count; k++)
			REQUIRE(path_is_safe(rows.items[k].path) &&
				catalog_rows_find(&rows, rows.items[k].path) != NULL);
		free(rows.items);
	}
	catalog_close(&catalog);
}

static void seed_snapshots(void)
{
	struct buf seed = {0}, rows = {0};
	struct error err;

	REQUIRE(file_read(&seed, FIXTURES "snapshots-1/snapshots", SIZE_MAX / 2, NULL, &err) &&
		file_read(&rows, FIXTURES "snapshots-1/contents", SIZE_MAX / 2, NULL, &err));
	buf_consume(&seed, strcspn(buf_string(&seed), "\n") + 1);
	buf_consume(&rows, strcspn(buf_string(&rows), "\n") + 1);
	buf_add_text(&seed, PART_END);
	buf_add(&seed, rows.data, rows.len);
	seed_add(&seed);
	buf_free(&rows);
}

const struct target snapshots_target = {"snapshots", run_snapshots, seed_snapshots, 10000};
const struct target history_target = {"history", run_history, seed_history, 4000};
const struct target record_target = {"record", run_record, seed_record, 10000};
const struct target journal_target = {"journal", run_journal, seed_journal, 10000};
const struct target results_target = {"results", run_results, seed_results, 10000};
const struct target layout_target = {"survey", run_layout, seed_layout, 6000};
