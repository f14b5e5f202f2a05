/* Each field of the samples in tests/fixtures/sync. tests/e2e/test_formats.py puts them to use. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/sync/state/record.h"
#include "ccsync/sync/state/results.h"
#include "ccsync/sync/sync.h"
#include "ccsync/transfer/journal.h"
#include "fixtures.h"
#include "temp_folder.h"
#include "tree/helper/expected.h"

#define ADDRESS "cluster:thesis"
#define THEN INT64_C(1700000000)

static struct buf sample;
static struct error err;

/* The sample is read first, since the user that the test runs as may not be able to reach the
 * checkout. */
static void enter_with(const char *name, const char *path)
{
	char *fixture = path_join(FIXTURES "sync", name);

	cr_assert(file_read(&sample, fixture, SIZE_MAX / 2, NULL, &err), "%s", err.message);
	free(fixture);
	temp_folder_enter();
	temp_folder_make(TREE_STATE "/");
	cr_assert(file_replace(path, &sample, FILE_WRITE_QUICK, &err));
}

static void leave(void)
{
	buf_free(&sample);
	temp_folder_leave();
}

TestSuite(formats, .fini = leave);

static bool is_hash_of(struct hash hash, const char *text)
{
	return hash_equal(hash, hash_of(text, strlen(text)));
}

static bool is_file(struct stamp stamp, uint64_t size, uint64_t inode)
{
	return stamp_equal(&stamp,
		&(struct stamp){.size = size,
			.mtime_ns = THEN * NS_PER_SECOND + 1,
			.ctime_ns = THEN * NS_PER_SECOND + 2,
			.inode = inode,
			.type = STAMP_FILE,
			.mode = 0644});
}

static void check_unusual_row(const struct record_row *row)
{
	const struct record_seen *here = &row->seen[SIDE_LOCAL], *there = &row->seen[SIDE_REMOTE];

	cr_assert(record_history_equal(row->history,
		(struct record_history){.maker = RECORD_MAKER_REMOTE,
			.followed_local = true,
			.followed_remote = true,
			.named = true,
			.disputed = true,
			.held = true}));
	cr_assert(row->base.size == 5 && is_hash_of(row->base.hash, "notes"));
	cr_assert(row->base.mode[SIDE_LOCAL] == 0600 && row->base.mode[SIDE_REMOTE] == 0640);
	cr_assert(here->stamp.racy && here->hashed && is_hash_of(here->hash, "edited"));
	cr_assert(there->stamp.coarse && !there->stamp.racy && !there->hashed);
}

Test(formats, a_record_of_version_1_is_read_whole)
{
	struct record record = {0};

	enter_with("record-v1", "record");
	cr_assert(record_load(&record, "record", ADDRESS, &err));
	cr_assert(record.count == 6 && record.removals.count == 1);
	cr_assert(is_hash_of(record.other_push, "rival"));

	const struct record_removal *removal = &record.removals.items[0];
	cr_assert(removal->time == THEN && removal->files == 3 && removal->bytes == 4096);
	cr_assert_eq(record_find(&record, "latest")->base.type, STAMP_LINK);
	cr_assert_eq(record_find(&record, "src")->base.type, STAMP_FOLDER);
	check_unusual_row(record_find(&record, "notes"));

	const struct record_row *last = record_find(&record, "src/removed");
	cr_assert(record_history_equal(last->history,
		(struct record_history){
			.maker = RECORD_MAKER_LOCAL, .sent = true, .pushed = true}));
	cr_assert(is_file(last->seen[SIDE_LOCAL].stamp, 3, 6));
	cr_assert(is_file(last->seen[SIDE_REMOTE].stamp, 3, 106));
	cr_assert(
		last->seen[SIDE_REMOTE].hashed && is_hash_of(last->seen[SIDE_REMOTE].hash, "old"));
	record_free(&record);
}

Test(formats, a_record_of_version_2_tells_named_folders_and_ignored_files)
{
	struct record record = {0};

	enter_with("record-v2", "record");
	cr_assert(record_load(&record, "record", ADDRESS, &err));
	cr_assert(record_find(&record, "data")->history.joined);
	cr_assert(record_find(&record, "data/a")->history.named);
	cr_assert(record_find(&record, "config.yaml")->history.ignored);
	cr_assert(is_hash_of(record_find(&record, "config.yaml")->base.hash, "old"));
	record_free(&record);
}

Test(formats, results_of_version_2_tell_which_version_was_pulled)
{
	struct listing results = {0};

	enter_with("results-v2", TREE_STATE "/results");
	cr_assert(results_load(".", &results, &err));
	cr_assert_eq(results.count, 2);
	cr_assert(results_came_as(listing_find(&results, "a.R"), hash_of("old", 3)));
	cr_assert_not(results_came_as(listing_find(&results, "a.R"), hash_of("new", 3)));
	cr_assert_not(results_came_as(listing_find(&results, "copy.log"), RESULTS_ANY_VERSION));
	listing_free(&results);
}

Test(formats, a_journal_of_version_1_is_read_whole)
{
	struct journal *journal = NULL;

	enter_with("journal-v1", "journal");
	cr_assert(journal_open(&journal, "journal", &err));
	cr_assert(journal->count == 3 && journal->whole_bytes == sample.len);

	const struct journal_note *notes = journal->items;
	cr_assert(notes[0].kind == JOURNAL_INTENT && strcmp(notes[0].path, "arrived") == 0);
	cr_assert(is_hash_of(notes[0].hash, "new") && is_file(notes[0].stamp, 3, 8));
	cr_assert(notes[1].kind == JOURNAL_TEMPORARY && is_file(notes[1].stamp, 20 << 20, 7));
	cr_assert(notes[2].kind == JOURNAL_CHECKPOINT && strcmp(notes[2].path, "data/big") == 0);
	cr_assert(is_hash_of(notes[2].hash, "start") && notes[2].stamp.size == 8 << 20);
	cr_assert(strcmp(notes[2].run.text, "0123abcd") == 0 && notes[2].time == THEN);
	journal_free(journal);
}

Test(formats, results_of_version_1_are_read_whole)
{
	struct listing results = {0};

	enter_with("results-v1", TREE_STATE "/results");
	cr_assert(results_load(".", &results, &err));
	cr_assert_eq(results.count, 2);
	cr_assert(listing_find(&results, "out/a.csv") && listing_find(&results, "out/b c.csv"));
	listing_free(&results);
}

Test(formats, an_expected_list_of_version_1_is_read_whole)
{
	struct listing listing = {0};

	enter_with("expected-v1", TREE_STATE "/expected");
	cr_assert(expected_load(".", hash_of(sample.data, sample.len), &listing));
	cr_assert_eq(listing.count, 3);
	cr_assert_eq(listing_find(&listing, TREE_OWNER)->stamp.type, STAMP_ABSENT);
	cr_assert_eq(listing_find(&listing, "src")->stamp.mode, 0755);
	cr_assert(is_file(listing_find(&listing, "src/edited")->stamp, 3, 104));
	cr_assert(hash_equal(expected_digest(&listing), hash_of(sample.data, sample.len)));
	listing_free(&listing);
}

Test(formats, a_newer_expected_list_is_not_read_even_under_its_own_digest)
{
	struct listing listing = {0};

	enter_with("expected-v1", TREE_STATE "/expected");
	sample.data[0] = 2;
	cr_assert(file_replace(TREE_STATE "/expected", &sample, FILE_WRITE_QUICK, &err));
	cr_assert_not(expected_load(".", hash_of(sample.data, sample.len), &listing));
	cr_assert_eq(listing.count, 0);
}
