/* The journal: notes that are only ever appended, until they are of no more use. */
#include "ccsync/transfer/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"

static const struct state_file_format format = {"journal", 1};

static void write_note(struct buf *b, const struct journal_note *note)
{
	buf_u8(b, (uint8_t)note->kind);
	buf_text(b, note->path);
	buf_text(b, note->run.text);
	stamp_write(b, &note->stamp);
	hash_write(b, note->hash);
	buf_u64(b, (uint64_t)note->time);
}

static bool read_note(struct reader *r, struct journal_note *note)
{
	const char *run = NULL;
	uint8_t kind = 0;

	if (!reader_below(r, JOURNAL_KIND_COUNT, &kind) || !reader_text(r, &note->path) ||
		!path_is_safe(note->path) || !reader_text(r, &run) ||
		strlen(run) != sizeof(note->run.text) - 1 || strchr(run, '/') != NULL)
		return false;
	note->kind = (enum journal_note_kind)kind;
	memcpy(note->run.text, run, sizeof(note->run.text));
	return stamp_read(r, &note->stamp) && hash_read(r, &note->hash) &&
		reader_i64(r, &note->time);
}

/* The paths still point into the file, so their addresses give the order written. */
static int compare_notes(const void *left, const void *right)
{
	const struct journal_note *a = left, *b = right;
	const int order = path_compare(a->path, b->path);

	return order != 0 ? order : (a->path > b->path) - (a->path < b->path);
}

/* Reads notes up to the first that is incomplete, and returns the number of bytes they had. */
static size_t parse(struct journal *journal, struct reader body)
{
	const size_t size = body.left;
	size_t whole = 0;

	for (struct journal_note note = {0}; read_note(&body, &note); whole = size - body.left)
		*ARRAY_PUSH(journal) = note;
	array_sort(journal->items, journal->count, sizeof(struct journal_note), compare_notes);
	for (size_t i = 0; i < journal->count; i++)
		journal->items[i].path = arena_copy(
			&journal->strings, journal->items[i].path, strlen(journal->items[i].path));
	return whole;
}

bool journal_open(struct journal **out, const char *path, struct error *err)
{
	struct buf raw = {0};
	struct reader body = {0};
	const bool ok = state_file_read(path, &format, &raw, &body, err);

	if (ok) {
		struct journal *journal = xcalloc(1, sizeof(*journal));

		journal->path = xstrdup(path);
		journal->fd = -1;
		if (body.next != NULL)
			journal->whole_bytes = raw.len - body.left + parse(journal, body);
		*out = journal;
	}
	buf_free(&raw);
	return ok;
}

size_t journal_find(const struct journal *journal, const char *path)
{
	size_t low = 0;

	for (size_t high = journal->count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (path_compare(journal->items[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool journal_is_about(const struct journal *journal, size_t index, const char *path)
{
	return index < journal->count && strcmp(journal->items[index].path, path) == 0;
}

void journal_add(struct journal *journal, const struct journal_note *note)
{
	if (journal->whole_bytes == 0 && journal->unwritten.len == 0)
		state_file_begin(&journal->unwritten, &format);
	write_note(&journal->unwritten, note);
}

bool journal_flush(struct journal *journal, struct error *err)
{
	if (journal->unwritten.len == 0)
		return true;
	if (journal->fd < 0) {
		journal->fd = open(journal->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		if (journal->fd < 0 || ftruncate(journal->fd, (off_t)journal->whole_bytes) != 0)
			return fault_errno_error(err, "write", journal->path);
	}
	if (!fd_write_at(journal->fd, journal->unwritten.data, journal->unwritten.len,
		    journal->whole_bytes))
		return fault_errno_error(err, "write", journal->path);
	journal->whole_bytes += journal->unwritten.len;
	journal->unwritten.len = 0;
	return true;
}

bool journal_settle(struct journal *journal, struct error *err)
{
	struct buf kept = {0};
	bool ok = true;

	for (size_t i = 0; i < journal->count; i++) {
		struct journal_note *note = &journal->items[i];

		note->settled = note->settled || note->kind == JOURNAL_INTENT;
		if (!note->settled && kept.len == 0)
			state_file_begin(&kept, &format);
		if (!note->settled)
			write_note(&kept, note);
	}
	fd_close(&journal->fd);
	if (kept.len > 0 && kept.len != journal->whole_bytes)
		ok = file_replace(journal->path, &kept, FILE_WRITE_QUICK, err);
	else if (kept.len == 0 && journal->whole_bytes > 0 && unlink(journal->path) != 0)
		ok = errno == ENOENT || fault_errno_error(err, "remove", journal->path);
	if (ok)
		journal->whole_bytes = kept.len;
	journal->unwritten.len = 0;
	buf_free(&kept);
	return ok;
}

void journal_free(struct journal *journal)
{
	if (journal == NULL)
		return;
	fd_close(&journal->fd);
	free(journal->items);
	arena_free(&journal->strings);
	buf_free(&journal->unwritten);
	free(journal->path);
	free(journal);
}
