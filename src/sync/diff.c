/* Fetching the cluster's versions in batches, and having diff compare each with the local one. */
#include "ccsync/sync/diff.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/fd.h"
#include "ccsync/os/process.h"
#include "ccsync/tree/query.h"

enum { BATCH_BYTES = 64 << 20, DIFF_STATUS_TROUBLE = 2 };

struct comparison {
	const struct sync_item *item;
	const struct listing_entry *ours, *theirs;
	const struct buf *their_content; /* NULL unless it is a file that was read */
};

static bool is_shown(const struct sync_item *item)
{
	const enum sync_outcome outcome = item->outcome;

	if (item->type == STAMP_FOLDER)
		return outcome == SYNC_CONFLICT || outcome == SYNC_UPDATED;
	return outcome != SYNC_MODE && outcome != SYNC_ADOPTED && outcome != SYNC_LEFT &&
		outcome != SYNC_SKIPPED && outcome != SYNC_FAILED;
}

static bool is_small_file(const struct listing_entry *entry)
{
	return entry->stamp.type == STAMP_FILE && entry->stamp.size <= DIFF_FILE_BYTES_MAX;
}

/* patch reads a name up to its first space, unless a tab ends it. */
static char *label(const char *side, const struct listing_entry *entry)
{
	char *shown = text_escape(entry->path);
	char *text = entry->stamp.type == STAMP_ABSENT
		? xstrdup("/dev/null")
		: xasprintf("%s/%s%s", side, shown, strchr(shown, ' ') != NULL ? "\t" : "");

	free(shown);
	return text;
}

static bool run_diff(const struct diff_side *old, const struct diff_side *new, const char *file,
	struct buf *text, struct error *err)
{
	char *from = label(old->label, old->entry), *to = label(new->label, new->entry);
	const char *const argv[] = {"diff", "-u", "-L", from, "-L", to, "-", file, NULL};
	struct process_result result = {0};
	const bool ok =
		process_capture(&(struct process_spec){.argv = argv}, old->content, &result, err) &&
		(result.status < DIFF_STATUS_TROUBLE ||
			error_set(err, ERROR_FAILED, "check that the file can be read",
				"cannot compare %s: %s", file,
				text_trim(buf_string(&result.errors))));

	buf_add(text, result.out.data, result.out.len);
	process_result_free(&result);
	free(from);
	free(to);
	return ok;
}

/* diff has one standard input, so the second side needs a file. */
static bool run_diff_in_memory(const struct diff_side *old, const struct diff_side *new,
	struct buf *text, struct error *err)
{
	const char *folder = getenv("TMPDIR");
	char *file = path_join(
		folder != NULL && folder[0] == '/' ? folder : "/tmp", "ccsync-diff.XXXXXX");
	int fd = mkstemp(file);
	const bool ok = fd >= 0 && fd_write(fd, new->content->data, new->content->len)
		? run_diff(old, new, file, text, err)
		: fault_errno_error(err, "write", file);

	if (fd >= 0)
		(void)unlink(file);
	fd_close(&fd);
	free(file);
	return ok;
}

static void add_in_words(struct buf *line, const struct listing_entry *entry)
{
	if (entry->stamp.type == STAMP_LINK && entry->link == NULL)
		buf_add_text(line, "a symlink");
	else if (entry->stamp.type == STAMP_LINK)
		buf_printf(line, "a symlink to %s", entry->link);
	else if (entry->stamp.type == STAMP_FILE)
		buf_printf(line, "a file of %s", text_size(entry->stamp.size).text);
	else if (entry->stamp.type == STAMP_ABSENT)
		buf_add_text(line, "nothing");
	else
		buf_add_text(line,
			entry->stamp.type == STAMP_FOLDER ? "a folder" : "not readable as a file");
}

static bool is_readable(const struct diff_side *side)
{
	return side->entry->stamp.type == STAMP_ABSENT ||
		(is_small_file(side->entry) && (side->content != NULL || side->file != NULL));
}

/* Frees the line. */
static void add_line(struct buf *text, struct buf *line)
{
	text_escape_into(text, buf_string(line), line->len);
	buf_u8(text, '\n');
	buf_free(line);
}

bool diff_sides(const struct diff_side *old, const struct diff_side *new, struct buf *text,
	struct error *err)
{
	const bool absent = new->entry->stamp.type == STAMP_ABSENT;
	struct buf line = {0};

	/* diff sees no difference between an empty file and none. */
	if (is_readable(old) && is_readable(new) &&
		(old->entry->stamp.size > 0 || new->entry->stamp.size > 0 ||
			old->entry->stamp.type == new->entry->stamp.type))
		return absent || new->file != NULL
			? run_diff(old, new, absent ? "/dev/null" : new->file, text, err)
			: run_diff_in_memory(old, new, text, err);
	buf_printf(&line, "Path %s differs: ", old->entry->path);
	add_in_words(&line, old->entry);
	buf_printf(&line, " %s, ", old->where);
	add_in_words(&line, new->entry);
	buf_printf(&line, " %s", new->where);
	add_line(text, &line);
	return true;
}

static bool compare(
	const struct tree *here, const struct comparison *c, struct buf *text, struct error *err)
{
	if (c->item->outcome == SYNC_MOVED) {
		struct buf line = {0};

		buf_printf(&line, "Moved %s to %s", c->item->detail, c->item->path);
		add_line(text, &line);
		return true;
	}

	char *file = path_join(here->root, c->item->path);
	const bool ok = diff_sides(&(struct diff_side){.entry = c->theirs,
					   .where = "on the cluster",
					   .label = "cluster",
					   .content = c->their_content},
		&(struct diff_side){.entry = c->ours,
			.where = "on the laptop",
			.label = "laptop",
			.file = file},
		text, err);
	free(file);
	return ok;
}

struct differ {
	struct tree *here, *there;
	struct listing ours, theirs; /* one entry for each of `items` */
	const struct sync_item **items;
	diff_visitor *visit;
	void *context;
};

/* Shows the items from `*next` on whose remote content fits in one batch. */
static bool show_batch(const struct differ *d, size_t *next, struct error *err)
{
	struct tree_reading *readings = xcalloc(d->theirs.count - *next, sizeof(*readings));
	size_t end = *next, count = 0;

	for (uint64_t bytes = 0; end < d->theirs.count && bytes < BATCH_BYTES; end++) {
		const struct listing_entry *theirs = &d->theirs.items[end];

		if (is_small_file(theirs)) {
			readings[count++] = (struct tree_reading){
				.path = theirs->path, .length = theirs->stamp.size};
			bytes += theirs->stamp.size;
		}
	}

	bool ok = tree_read(d->there, readings, count, err);
	for (struct tree_reading *reading = readings; *next < end; ++*next) {
		struct comparison c = {.item = d->items[*next],
			.ours = &d->ours.items[*next],
			.theirs = &d->theirs.items[*next]};
		struct tree_reading *own = is_small_file(c.theirs) ? reading++ : NULL;
		struct buf text = {0};

		c.their_content = own != NULL && own->fault == FAULT_NONE ? &own->data : NULL;
		ok = ok && compare(d->here, &c, &text, err);
		if (ok)
			d->visit(d->context, c.item->path, &text);
		if (own != NULL)
			buf_free(&own->data);
		buf_free(&text);
	}
	free(readings);
	return ok;
}

/* A tree may have described what lies behind a link, and a move needs no content to be shown. */
static void mark_absent(const struct differ *d)
{
	for (size_t i = 0; i < d->ours.count; i++) {
		const enum sync_outcome outcome = d->items[i]->outcome;

		if (outcome == SYNC_REMOVED || (outcome == SYNC_HELD && !d->items[i]->ignored))
			d->ours.items[i].stamp = (struct stamp){0};
		else if (outcome == SYNC_NEW || outcome == SYNC_RESTORED || outcome == SYNC_MOVED)
			d->theirs.items[i].stamp = (struct stamp){0};
	}
}

bool diff_report(struct tree *here, struct tree *there, const struct sync_report *report,
	diff_visitor *visit, void *context, struct error *err)
{
	struct differ d = {.here = here,
		.there = there,
		.items = xcalloc(report->count, sizeof(struct sync_item *)),
		.visit = visit,
		.context = context};

	for (size_t i = 0; i < report->count; i++) {
		if (is_shown(&report->items[i])) {
			d.items[d.ours.count] = &report->items[i];
			(void)listing_add_path(&d.ours, report->items[i].path);
			(void)listing_add_path(&d.theirs, report->items[i].path);
		}
	}

	bool ok = tree_stat(here, &d.ours, err) && tree_stat(there, &d.theirs, err);
	mark_absent(&d);
	for (size_t next = 0; ok && next < d.theirs.count;)
		ok = show_batch(&d, &next, err);
	listing_free(&d.ours);
	listing_free(&d.theirs);
	free(d.items);
	return ok;
}
