/* The list of results. Syncs with different remotes share it, so it has a lock of its own. */
#include "ccsync/sync/state/results.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/sync/state/record.h"

#define RESULTS_FILE TREE_STATE "/results"
#define COPIES_FILE "folder"

static const struct state_file_format format = {"results", 2};
static const struct state_file_format first_format = {"results", 1};

void results_add(struct listing *results, const char *path, struct hash version)
{
	(void)listing_add(results,
		&(struct listing_entry){
			.path = path, .stamp.type = STAMP_FILE, .hash = version, .hashed = true});
}

bool results_came_as(const struct listing_entry *result, struct hash version)
{
	return result->hashed &&
		(hash_equal(result->hash, version) ||
			hash_equal(result->hash, RESULTS_ANY_VERSION));
}

static bool parse(struct reader body, struct listing *results)
{
	struct hash checksum = {0};

	if (!hash_read(&body, &checksum) || !hash_equal(checksum, hash_of(body.next, body.left)))
		return false;
	while (body.left > 0) {
		struct listing_entry entry = {.stamp.type = STAMP_FILE};
		uint8_t pulled = 0;

		if (!reader_text(&body, &entry.path) || !reader_below(&body, 2, &pulled) ||
			(pulled && !hash_read(&body, &entry.hash)))
			return false;
		entry.hashed = pulled;
		(void)listing_add(results, &entry);
	}
	return true;
}

/* It had no checksum, so only damage to its shape shows. */
static bool parse_first_format(struct reader body, struct listing *results)
{
	for (const char *path = NULL; body.left > 0;) {
		if (!reader_text(&body, &path) || path[0] == '\0' || !path_is_safe(path))
			return false;
		results_add(results, path, RESULTS_ANY_VERSION);
	}
	return body.next != NULL;
}

static bool read_results(const char *file, struct listing *results, bool *whole, struct error *err)
{
	struct buf raw = {0};
	struct reader body = {0};
	const bool missing = access(file, F_OK) != 0;
	const bool ok = state_file_read(file, &format, &raw, &body, err);

	*whole = (missing && raw.len == 0) ||
		(body.next != NULL ? parse(body, results)
				   : parse_first_format(
					     state_file_body(&raw, &first_format), results));
	listing_sort(results);
	buf_free(&raw);
	return ok;
}

bool results_note_copies(const char *state, const char *copies, struct error *err)
{
	char *file = path_join(state, COPIES_FILE);
	struct buf text = {0};

	buf_add_text(&text, copies);

	const bool ok =
		access(file, F_OK) == 0 || file_replace(file, &text, FILE_WRITE_SYNCED, err);
	buf_free(&text);
	free(file);
	return ok;
}

/* Adds what the record in `state` shows to have come from the cluster. */
static bool add_from_record(
	const char *state, bool copies, struct listing *results, struct error *err)
{
	char *file = path_join(state, "record"), *note = path_join(state, COPIES_FILE);
	struct buf folder = {0};
	struct record record = {0};
	bool found = access(file, F_OK) == 0;
	const bool ok =
		(!found || !copies || file_read(&folder, note, PATH_BYTES_MAX, &found, err)) &&
		(!found || record_load(&record, file, NULL, err));

	for (size_t i = 0; i < record.count; i++) {
		const struct record_row *row = &record.items[i];
		char *path = path_join(buf_string(&folder), row->path);

		if (record_row_made_by(row, SIDE_REMOTE) && !row->history.sent)
			(void)listing_add(results,
				&(struct listing_entry){.path = path,
					.stamp.type = STAMP_FILE,
					.hash = RESULTS_ANY_VERSION,
					.hashed = !copies});
		free(path);
	}
	record_free(&record);
	buf_free(&folder);
	free(note);
	free(file);
	return ok;
}

static void list_states(const char *parent, const char *name, struct strlist *states)
{
	char *path = path_join(parent, name);
	DIR *folder = opendir(path);

	for (const struct dirent *entry = NULL;
		folder != NULL && (entry = readdir(folder)) != NULL;)
		if (path_is_safe(entry->d_name))
			strlist_take(states, path_join(path, entry->d_name));
	if (folder != NULL)
		(void)closedir(folder);
	free(path);
}

static bool add_from_records(const char *root, struct listing *results, struct error *err)
{
	struct strlist states = {0};
	bool ok = true;

	list_states(root, TREE_STATE "/remotes", &states);

	const size_t remotes = states.count;
	for (size_t i = 0; i < remotes; i++)
		list_states(states.items[i], RESULTS_INTO, &states);
	for (size_t i = 0; ok && i < states.count; i++)
		ok = add_from_record(states.items[i], i >= remotes, results, err);
	strlist_free(&states);
	listing_sort(results);
	return ok;
}

/* Takes the lock, and removes what a killed writer left. */
static bool lock_results(const char *root, int *lock, struct error *err)
{
	char *folder = path_join(root, TREE_STATE), *file = path_join(root, RESULTS_FILE ".lock");
	const bool ok = file_lock(file, lock, err);

	if (ok)
		state_file_sweep(folder, path_name(RESULTS_FILE));
	free(file);
	free(folder);
	return ok;
}

bool results_sweep(const char *root, struct error *err)
{
	int lock = -1;
	const bool ok = lock_results(root, &lock, err);

	fd_close(&lock);
	return ok;
}

static void write_result(struct buf *b, const struct listing_entry *result)
{
	buf_text(b, result->path);
	buf_u8(b, result->hashed);
	if (result->hashed)
		hash_write(b, result->hash);
}

static bool write_results(
	const char *file, const struct listing *old, const struct listing *edits, struct error *err)
{
	struct buf entries = {0}, b = {0};

	for (size_t i = 0; i < old->count; i++)
		if (listing_find(edits, old->items[i].path) == NULL)
			write_result(&entries, &old->items[i]);
	for (size_t i = 0; i < edits->count; i++)
		if (edits->items[i].stamp.type != STAMP_ABSENT)
			write_result(&entries, &edits->items[i]);
	state_file_begin(&b, &format);
	hash_write(&b, hash_of(entries.data, entries.len));
	buf_add(&b, entries.data, entries.len);

	const bool ok = file_replace(file, &b, FILE_WRITE_QUICK, err);
	buf_free(&b);
	buf_free(&entries);
	return ok;
}

/* Leaves in `old` what the list held, or should have held, before the edits. */
static bool rewrite(
	const char *root, struct listing *old, const struct listing *edits, struct error *err)
{
	char *file = path_join(root, RESULTS_FILE);
	int lock = -1;
	bool whole = true;
	bool ok = lock_results(root, &lock, err) && read_results(file, old, &whole, err);

	if (ok && !whole) {
		log_warning("%s was damaged, so the list of pulled files is made again from the "
			    "records of earlier pulls",
			file);
		ok = add_from_records(root, old, err);
	}
	ok = ok && write_results(file, old, edits, err);
	fd_close(&lock);
	free(file);
	return ok;
}

bool results_load(const char *root, struct listing *results, struct error *err)
{
	char *file = path_join(root, RESULTS_FILE);
	bool whole = true;
	const bool ok = read_results(file, results, &whole, err);

	free(file);
	if (!ok || whole)
		return ok;
	listing_free(results);
	return rewrite(root, results, &(struct listing){0}, err);
}

bool results_update(const char *root, struct listing *edits, struct error *err)
{
	struct listing old = {0};

	listing_sort(edits);

	const bool ok = edits->count == 0 || rewrite(root, &old, edits, err);
	listing_free(&old);
	return ok;
}
