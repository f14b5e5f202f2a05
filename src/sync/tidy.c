/* Erasing from a trash: when it is due, when a transfer needs the room, and when the user asks. */
#include "ccsync/sync/tidy.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/state_file.h"
#include "ccsync/sync/trash.h"
#include "ccsync/tree/previous_version.h"
#include "ccsync/tree/query.h"

enum { BATCH_SECONDS = TRASH_DAYS * SECONDS_PER_DAY };
/* Tidying costs round trips, so it waits this long, unless the versions pile up. */
enum { PAUSE_SECONDS = 4 * 3600, ADDED_FILES_MAX = 2000 };
enum { NOTED_BYTES_MIN = 50 * 1000 * 1000 };

/* ---- What the laptop remembers of a trash, so that it need not look ---- */

static const struct state_file_format tally_format = {"tally", 1};

struct tally {
	int64_t due;    /* by the laptop's clock; 0 if there is no tally */
	uint64_t bytes; /* at least those of the previous versions that count towards the limit */
	uint64_t added; /* versions, since it was tidied */
};

/* The caller frees it. */
static char *tally_path(const struct sync_pair *pair, const struct tree *tree)
{
	return tree_side(tree) == SIDE_LOCAL
		? path_join(pair->root, TREE_STATE "/tally")
		: xasprintf("%s/" TREE_STATE "/remotes/%s/tally", pair->root, pair->name);
}

static struct tally tally_load(const struct sync_pair *pair, const struct tree *tree)
{
	char *path = tally_path(pair, tree);
	struct buf body = {0};
	struct tally tally = {0};

	state_file_load_cache(&tally_format, path, &body);

	struct reader r = reader_of(&body);
	if (!reader_i64(&r, &tally.due) || !reader_u64(&r, &tally.bytes) ||
		!reader_u64(&r, &tally.added))
		tally = (struct tally){0};
	buf_free(&body);
	free(path);
	return tally;
}

/* A tally that is lost only delays the tidying. */
static void tally_save(const struct sync_pair *pair, const struct tree *tree, struct tally tally)
{
	char *path = tally_path(pair, tree);
	struct buf body = {0};
	struct error ignored;

	buf_u64(&body, (uint64_t)tally.due);
	buf_u64(&body, tally.bytes);
	buf_u64(&body, tally.added);
	(void)state_file_save(&tally_format, path, &body, &ignored);
	buf_free(&body);
	free(path);
}

static void tally_add(const struct sync_pair *pair, const struct transfer *transfer)
{
	const int64_t tomorrow = clock_wall_seconds() + SECONDS_PER_DAY;
	struct tally tally = tally_load(pair, transfer->target);
	const uint64_t before = tally.added;

	for (size_t i = 0; i < transfer->changes->count; i++) {
		const struct change *change = &transfer->changes->items[i];

		if (change_keeps_previous(change)) {
			tally.bytes += change->expect.size;
			tally.added++;
		}
	}
	tally.due = tally.due != 0 ? MIN_OF(tally.due, tomorrow) : tomorrow;
	if (tally.added > before)
		tally_save(pair, transfer->target, tally);
}

/* ---- Looking at one side ---- */

struct version {
	struct previous_version_name name;
	const struct listing_entry *entry;
};

struct survey {
	struct tree *tree;
	int64_t now; /* by the side's clock; 0 if it cannot be learnt, and then nothing expires */
	struct listing listing; /* all below TREE_PREVIOUS */
	struct {
		struct version *items; /* the newest first */
		size_t count, capacity;
	} versions;
	struct retention_version *decided; /* one for each */
};

/* The cluster's clock is read from a folder that is made for the purpose. */
static int64_t read_clock(struct tree *tree)
{
	if (tree_side(tree) == SIDE_LOCAL)
		return clock_wall_seconds();

	char *path = tree_temporary_name(TREE_STATE "/clock", tree_new_run().text);
	struct change probe[] = {{.kind = CHANGE_MKDIR, .path = path, .mode = 0700},
		{.kind = CHANGE_RMDIR, .path = path}};
	struct error ignored;
	const bool ok = tree_change(
		tree, &(struct changes){.items = probe, .count = COUNT_OF(probe)}, &ignored);

	free(path);
	return ok ? probe[0].result.mtime_ns / NS_PER_SECOND : 0;
}

static bool list_folder(struct tree *tree, const char *folder, unsigned depth,
	struct listing *listing, struct error *err)
{
	return tree_list(tree,
		&(struct tree_scan){.folders = &folder, .folder_count = 1, .depth = depth}, listing,
		err);
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct previous_version_name *a = &((const struct version *)left)->name,
					   *b = &((const struct version *)right)->name;

	if (a->time != b->time)
		return a->time > b->time ? -1 : 1;
	return (a->run_us < b->run_us) - (a->run_us > b->run_us);
}

/* The part of a path that lies below a checkout's folder, or NULL. */
static const char *below_checkout(const char *path)
{
	const char *inside = path_below(path, TREE_PREVIOUS);
	const char *slash = inside != NULL ? strchr(inside, '/') : NULL;

	return slash != NULL ? slash + 1 : NULL;
}

static void decide(struct survey *s, const struct sync_pair *pair)
{
	struct retention_jobs jobs = {0};

	s->decided = xcalloc(s->versions.count, sizeof(*s->decided));
	for (size_t i = 0; i < s->versions.count; i++) {
		const struct version *v = &s->versions.items[i];

		s->decided[i] = (struct retention_version){
			.path = arena_copy(&s->listing.strings, below_checkout(v->entry->path),
				v->name.path_len),
			.size = v->entry->stamp.size,
			.next_size = v->name.next_size,
			.time = v->name.time};
	}
	if (tree_side(s->tree) == SIDE_REMOTE && s->versions.count > 0)
		pair->list_jobs(pair->context, &jobs);
	retention_decide(s->decided, s->versions.count, &jobs, s->now);
	free(jobs.items);
}

/* Only this checkout knows its jobs, so another's versions are left to it, or else grow old. */
static bool survey_open(
	struct survey *s, const struct sync_pair *pair, struct tree *tree, struct error *err)
{
	char *ours = path_join(TREE_PREVIOUS, pair->checkout);

	tree = tree->trash_tree != NULL ? tree->trash_tree : tree;
	*s = (struct survey){.tree = tree, .now = read_clock(tree)};

	const bool ok = list_folder(tree, TREE_PREVIOUS, 0, &s->listing, err);
	for (size_t i = 0; ok && i < s->listing.count; i++) {
		struct version v = {.entry = &s->listing.items[i]};
		const char *text = below_checkout(v.entry->path);

		if (text != NULL && v.entry->stamp.type != STAMP_FOLDER &&
			previous_version_parse(text, &v.name) &&
			(tree_side(tree) == SIDE_LOCAL || path_below(v.entry->path, ours) != NULL ||
				v.name.time + BATCH_SECONDS < s->now))
			*ARRAY_PUSH(&s->versions) = v;
	}
	array_sort(
		s->versions.items, s->versions.count, sizeof(struct version), compare_newest_first);
	decide(s, pair);
	free(ours);
	return ok;
}

static void survey_free(struct survey *s)
{
	free(s->decided);
	free(s->versions.items);
	listing_free(&s->listing);
}

/* What the versions take whose verdict is at most `most`. */
static struct trash_size survey_size(const struct survey *s, enum retention_verdict most)
{
	struct trash_size size = {0};

	for (size_t i = 0; i < s->versions.count; i++) {
		size.files += s->decided[i].verdict <= most;
		size.bytes += s->decided[i].verdict <= most ? s->decided[i].size : 0;
	}
	return size;
}

/* ---- Erasing ---- */

/* Erases the versions whose verdict is at most `most`, and the folders that this empties. */
static bool erase_versions(const struct survey *s, enum retention_verdict most, struct error *err)
{
	bool *goes = xcalloc(s->listing.count, sizeof(*goes));
	const char *last_kept = "";
	struct changes changes = {0};

	for (size_t i = 0; i < s->versions.count; i++)
		goes[s->versions.items[i].entry - s->listing.items] = s->decided[i].verdict <= most;
	for (size_t i = s->listing.count; i-- > 0;) {
		const struct listing_entry *entry = &s->listing.items[i];
		const bool folder = entry->stamp.type == STAMP_FOLDER;

		if (goes[i] ||
			(folder && entry->fault == FAULT_NONE &&
				path_below(last_kept, entry->path) == NULL))
			*ARRAY_PUSH(&changes) =
				(struct change){.kind = folder ? CHANGE_RMDIR : CHANGE_REMOVE,
					.path = entry->path,
					.expect.type = STAMP_UNKNOWN};
		else
			last_kept = entry->path;
	}

	/* Another run may have put a version into a folder meanwhile. */
	const bool ok = changes.count == 0 || tree_change(s->tree, &changes, err) ||
		err->fault == FAULT_NOT_EMPTY;
	free(changes.items);
	free(goes);
	return ok;
}

/* A folder that went to the trash whole may hold read-only ones, as Go's and git-annex's are. */
static bool make_folders_writable(
	struct tree *tree, const struct strlist *batches, struct error *err)
{
	const struct tree_scan scan = {
		.folders = (const char *const *)batches->items, .folder_count = batches->count};
	struct listing inside = {0};
	struct changes changes = {0};
	bool ok = tree_list(tree, &scan, &inside, err);

	for (size_t i = 0; i < inside.count; i++) {
		const struct listing_entry *entry = &inside.items[i];

		if (entry->stamp.type == STAMP_FOLDER && (entry->stamp.mode & S_IRWXU) != S_IRWXU)
			*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_ATTRS,
				.path = entry->path,
				.expect = entry->stamp,
				.mode_rule = CHANGE_MODE_EXACT,
				.mode = S_IRWXU};
	}
	ok = ok && tree_change(tree, &changes, err);
	free(changes.items);
	listing_free(&inside);
	return ok;
}

static bool erase(struct tree *tree, const struct strlist *batches, struct error *err)
{
	return batches->count == 0 || tree_erase(tree, batches, err) ||
		(err->fault == FAULT_DENIED && make_folders_writable(tree, batches, err) &&
			tree_erase(tree, batches, err));
}

/* A batch's name has the laptop's time, so on the cluster its folder's own time counts. */
static bool erase_old_batches(struct tree *tree, int64_t now, int64_t *next, struct error *err)
{
	struct listing batches = {0};
	struct strlist expired = {0};
	bool ok = list_folder(tree, TREE_TRASH, 1, &batches, err);

	for (size_t i = 0; ok && i < batches.count; i++) {
		const struct listing_entry *batch = &batches.items[i];
		int64_t run_us = 0;

		if (!trash_batch_time(batch->path, &run_us) || batch->fault != FAULT_NONE)
			continue;

		const int64_t until = BATCH_SECONDS +
			(tree_side(tree) == SIDE_LOCAL ? run_us / 1000000
						       : batch->stamp.mtime_ns / NS_PER_SECOND);
		if (until < now)
			strlist_add(&expired, batch->path);
		else
			*next = MIN_OF(*next, until);
	}
	ok = ok && erase(tree, &expired, err);
	strlist_free(&expired);
	listing_free(&batches);
	return ok;
}

static void tidy(const struct sync_pair *pair, struct tree *tree)
{
	struct survey s;
	struct tally tally = {0};
	struct error why;
	bool ok = survey_open(&s, pair, tree, &why) && erase_versions(&s, RETENTION_ERASE, &why);
	int64_t next = s.now + BATCH_SECONDS;

	ok = ok && erase_old_batches(s.tree, s.now, &next, &why);
	if (!ok)
		log_warning("old trash was not emptied: %s", why.message);
	for (size_t i = 0; i < s.versions.count; i++) {
		if (s.decided[i].verdict != RETENTION_ERASE)
			next = MIN_OF(next, s.decided[i].until);
		if (s.decided[i].verdict == RETENTION_KEEP)
			tally.bytes += s.decided[i].size;
	}
	tally.due = clock_wall_seconds() + 1 +
		(ok && s.now != 0 ? MAX_OF(next - s.now, PAUSE_SECONDS) : SECONDS_PER_DAY);
	tally_save(pair, tree, tally);
	survey_free(&s);
}

void tidy_if_due(const struct sync_pair *pair, struct tree *tree)
{
	const int64_t now = clock_wall_seconds();
	const struct tally tally = tally_load(pair, tree);

	if (tally.due == 0)
		tally_save(pair, tree, (struct tally){.due = now + SECONDS_PER_DAY});
	/* A time that is too far off was set while the clock was ahead. */
	else if (tally.due <= now || tally.due > now + BATCH_SECONDS + 1 ||
		tally.bytes > RETENTION_BYTES_MAX || tally.added > ADDED_FILES_MAX)
		tidy(pair, tree);
}

bool tidy_empty(struct tree *tree, struct error *err)
{
	static const char *const folders[] = {TREE_PREVIOUS, TREE_TRASH};
	const struct tree_scan scan = {
		.folders = folders, .folder_count = COUNT_OF(folders), .depth = 2};
	struct listing found = {0};
	struct strlist ours = {0};
	bool ok = tree_list(tree, &scan, &found, err);

	/* With that depth, a folder of another user shows that it cannot be read. */
	for (size_t i = 0; ok && i < found.count; i++) {
		const struct listing_entry *entry = &found.items[i];
		int64_t run_us = 0;

		if (entry->stamp.type == STAMP_FOLDER && entry->fault == FAULT_NONE &&
			(trash_batch_time(entry->path, &run_us) ||
				(path_below(entry->path, TREE_PREVIOUS) != NULL &&
					below_checkout(entry->path) == NULL)))
			strlist_add(&ours, entry->path);
	}
	ok = ok && erase(tree, &ours, err);
	strlist_free(&ours);
	listing_free(&found);
	return ok;
}

/* ---- Making room ---- */

bool tidy_make_room(const struct sync_pair *pair, struct tree *tree)
{
	struct survey s;
	struct error ignored; /* The caller reports the full disk. */
	bool ok = survey_open(&s, pair, tree, &ignored);
	enum retention_verdict most = RETENTION_ERASE;

	while (most < RETENTION_PROTECTED && survey_size(&s, most).files == 0)
		most++;

	const struct trash_size size = survey_size(&s, most);
	ok = ok && size.files > 0 && erase_versions(&s, most, &ignored);
	if (ok && most != RETENTION_ERASE)
		log_note("erased %zu previous version%s (%s) %s to make room", (size_t)size.files,
			text_plural(size.files), text_size(size.bytes).text,
			tree_side(tree) == SIDE_LOCAL ? "here" : "on the cluster");
	survey_free(&s);
	return ok;
}

bool tidy_admit(const struct sync_pair *pair, struct tree *tree, const struct sync_options *options,
	struct space_needed needed, struct error *err)
{
	void *context = options->context;

	if (options->admit(context, "", needed.bytes, needed.files, err))
		return true;
	if (err->fault != FAULT_WILL_NOT_FIT)
		return false;

	struct survey s;
	struct error ignored;
	bool fits = false;
	const bool ok = survey_open(&s, pair, tree, &ignored);

	/* The figures are not asked for again after erasing, since a site's lag behind. */
	for (enum retention_verdict most = RETENTION_ERASE;
		ok && !fits && most <= RETENTION_PROTECTED; most++) {
		const struct trash_size size = survey_size(&s, most);

		fits = size.files > 0 &&
			options->admit(context, "", needed.bytes - MIN_OF(size.bytes, needed.bytes),
				needed.files - MIN_OF(size.files, needed.files), &ignored) &&
			erase_versions(&s, most, &ignored);
	}
	survey_free(&s);
	return fits;
}

static bool ran_out_of_room(const struct transfer *transfer, bool ok, const struct error *err)
{
	if (!ok)
		return fault_is_full(err->fault) && err->side == tree_side(transfer->target);
	for (size_t i = 0; i < transfer->changes->count; i++)
		if (fault_is_full(transfer->changes->items[i].fault))
			return true;
	return false;
}

static bool is_unfinished(const struct change *change)
{
	return fault_is_full(change->fault) || change->fault == FAULT_SKIPPED;
}

static bool transfer_the_rest(struct transfer *transfer, struct error *err)
{
	struct changes *all = transfer->changes, rest = {0};
	struct transfer again = *transfer;
	size_t done = 0;

	for (size_t i = 0; i < all->count; i++) {
		if (is_unfinished(&all->items[i]))
			*ARRAY_PUSH(&rest) = all->items[i];
		else
			all->items[done++] = all->items[i];
	}
	again.changes = &rest;

	const bool ok = transfer_run(&again, err);
	for (size_t i = 0; i < rest.count; i++)
		all->items[done++] = rest.items[i];
	changes_sort(all);
	transfer->content_bytes += again.content_bytes;
	transfer->wire_bytes += again.wire_bytes;
	free(rest.items);
	return ok;
}

/* Whoever removes that much may expect to have freed it. */
static void note_large_removals(const struct transfer *transfer)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < transfer->changes->count; i++) {
		const struct change *change = &transfer->changes->items[i];

		if (change->trash && change->fault == FAULT_NONE)
			bytes += change->expect.size;
	}
	if (bytes >= NOTED_BYTES_MIN)
		log_note("%s went to the trash, and still takes up room; `ccsync trash` shows all "
			 "that "
			 "it holds",
			text_size(bytes).text);
}

bool tidy_transfer(const struct sync_pair *pair, struct transfer *transfer, struct error *err)
{
	char *batch = trash_new_batch(), *previous = previous_version_new_run(pair->checkout);
	const char *const callers = transfer->trash;

	transfer->trash = callers != NULL ? callers : batch;
	transfer->previous = previous;
	tally_add(pair, transfer);

	bool ok = transfer_run(transfer, err);
	while (ran_out_of_room(transfer, ok, err) && tidy_make_room(pair, transfer->target))
		ok = transfer_the_rest(transfer, err);
	note_large_removals(transfer);
	transfer->trash = callers;
	transfer->previous = NULL;
	free(previous);
	free(batch);
	return ok;
}
