/* What may go to scratch, and how a folder that the destination has already gets there. */
#include "ccsync/ops/scratch/place.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/files/move.h"
#include "ccsync/ops/pull.h"
#include "ccsync/select/selection.h"
#include "ccsync/storage/destination_cache.h"
#include "ccsync/storage/disk_space.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/storage/path_info.h"
#include "ccsync/storage/scratch_links.h"
#include "ccsync/storage/scratch_warning.h"
#include "ccsync/storage/write_check.h"
#include "ccsync/sync/trash.h"
#include "ccsync/tree/glob.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/query.h"

enum { LARGE_BYTES = 100 * 1000 * 1000, MEASURED_ENTRIES_MAX = 20000 };

struct folder {
	const char *path;
	char *place;
	enum stamp_type there; /* in the destination: absent, a folder, or our link */
	bool all_here;         /* the laptop has all that this folder holds */
};

struct placing {
	const struct session *session;
	struct storage_context storage;
	struct path_info destination;
	struct scratch_links links;
	struct {
		struct folder *items;
		size_t count, capacity;
	} folders;
};

/* The caller frees it. */
static char *command_for(const struct session *session, const char *words, const char *path)
{
	struct strlist paths = {0};

	strlist_add(&paths, path);

	char *command = session_command(session, words, &paths);
	strlist_free(&paths);
	return command;
}

/* `second` is an ending for a second operand, or NULL. The caller frees it. */
static char *file_command(
	const struct session *session, const char *name, const char *path, const char *second)
{
	char *start = session_command(session, name, NULL);
	char *whole = xasprintf("%s:%s", session->destination->name, session->destination->path);
	char *operand =
		session->project.here[0] == '\0' ? xasprintf(":%s", path) : path_join(whole, path);
	char *word = text_quote(operand);
	char *command = second != NULL ? xasprintf("%s %s %s%s", start, word, word, second)
				       : xasprintf("%s %s", start, word);

	free(word);
	free(operand);
	free(whole);
	free(start);
	return command;
}

/* ---- Checking ---- */

struct contents {
	uint64_t bytes, entries;
	bool has_private; /* which a pull leaves out */
};

static void count_entry(void *context, const struct listing_entry *entry)
{
	struct contents *contents = context;

	contents->entries++;
	contents->bytes += entry->stamp.type == STAMP_FILE ? entry->stamp.size : 0;
	contents->has_private = contents->has_private || path_is_private(entry->path);
}

static bool measure(struct tree *tree, size_t limit, struct contents *contents, struct error *err)
{
	static const char *const everything[] = {""};
	const struct tree_scan scan = {.folders = everything, .folder_count = 1, .limit = limit};
	const bool ok = tree_scan(tree, &scan, count_entry, contents, err);

	tree_free(tree);
	return ok;
}

static bool check_here(
	const struct session *session, const char *path, struct strlist *to_push, struct error *err)
{
	char *local = path_join(session->project.root, path);
	struct stat st;
	const bool here = lstat(local, &st) == 0;
	const bool is_folder = here && stat(local, &st) == 0 && S_ISDIR(st.st_mode);

	free(local);
	if (path[0] == '\0')
		return error_set(err, ERROR_USAGE,
			"name a folder in it, or give `ccsync init` a --dest on scratch",
			"--scratch cannot take the whole project");
	if (here && !is_folder)
		return error_set(err, ERROR_USAGE, "put it in a folder, and name that",
			"--scratch takes folders, and %s is not one", path);
	if (!here && tree_is_glob(path))
		return error_set(err, ERROR_USAGE, "name each folder in full",
			"--scratch takes no pattern, and there is no folder %s", path);
	if (path_is_private(path) || !selection_may_be_named(session->project.root, path))
		return error_set(err, ERROR_USAGE, "name a folder of data or of results",
			"%s is never pushed, so it cannot go to scratch", path);
	if (here)
		strlist_add(to_push, path);
	return true;
}

/* A running job has its files open, and a waiting one may start halfway through the move. */
static bool check_no_jobs(const struct placing *p, const char *path, struct error *err)
{
	const struct session *session = p->session;
	struct cluster cluster;
	struct queued_report report = {0};
	struct queued queued = {
		.cluster = &cluster, .options = &(struct sync_job_options){0}, .report = &report};
	struct sync_ruling ruling = {0};

	cluster_open(&cluster, &session->project, session->destination, session->remote);

	/* Slurm is asked whatever the ledger says, since a job may have been submitted by hand. */
	bool ok = queued_check(
		&queued, &(struct sync_impact){.folders = 1, .other_checkout = true}, &ruling, err);
	if (ok && queued.jobs.count > 0) {
		char *cancel = session_command(session, "cancel --all", NULL);

		(void)error_set(err, ERROR_CONFLICT, NULL,
			"%s was not moved to scratch, since the project has unfinished jobs", path);
		ok = error_hint(err, "wait for them to end, or run `%s`", cancel);
		free(cancel);
	}
	queued_finish(&queued, &(struct sync_report){0}, true);
	queued_report_free(&report);
	cluster_close(&cluster);
	return ok;
}

static bool is_only_there(const struct sync_item *item)
{
	return item->outcome != SYNC_ADOPTED && item->outcome != SYNC_MODE &&
		item->outcome != SYNC_EDITED &&
		(item->type != STAMP_FOLDER || item->outcome > SYNC_REMOVED);
}

/* `example` is NULL if a pull would not fetch all of them. */
static bool refuse_only_there(
	const struct placing *p, const char *path, const char *example, struct error *err)
{
	char *pull = command_for(p->session, "pull", path);
	char *move = file_command(p->session, "mv", path, "-kept");

	(void)error_set(err, ERROR_CONFLICT, NULL,
		"%s was not moved to scratch, which is purged: it holds files that only %s has%s%s",
		path, p->session->destination->name, example != NULL ? ", such as " : "",
		example != NULL ? example : "");
	if (example != NULL)
		(void)error_hint(
			err, "first fetch them with `%s`, or set them aside with `%s`", pull, move);
	else
		(void)error_hint(err, "first set them aside with `%s`", move);
	free(move);
	free(pull);
	return false;
}

/* The cluster alone has what a pull would fetch, could not fetch, or would leave out. */
static bool check_movable(const struct placing *p, struct folder *folder, struct error *err)
{
	char *whole = path_join(p->session->destination->path, folder->path);
	struct contents contents = {0};
	struct strlist paths = {0};
	struct sync_result pull = {0};
	struct tree *tree = NULL;
	const char *example = NULL;

	strlist_add(&paths, folder->path);

	bool ok = remote_tree(p->session->remote, whole, &tree, err) &&
		measure(tree, 0, &contents, err);
	if (ok &&
		!pull_run(p->session, &(struct sync_options){.paths = &paths, .dry_run = true},
			&pull)) {
		*err = pull.err;
		ok = false;
	}

	bool fetchable = !contents.has_private && pull.report.left_out.count == 0;
	for (size_t i = pull.report.count; i-- > 0;) {
		if (is_only_there(&pull.report.items[i])) {
			example = pull.report.items[i].path;
			fetchable = fetchable && pull.report.items[i].outcome <= SYNC_MOVED;
		}
	}
	folder->all_here = fetchable && example == NULL;
	ok = ok &&
		(folder->all_here || p->destination.layout.site.purge == SITE_PURGE_NEVER ||
			refuse_only_there(p, folder->path, fetchable ? example : NULL, err)) &&
		disk_space_check(&p->storage, folder->place, contents.bytes, contents.entries, err);
	sync_result_free(&pull);
	strlist_free(&paths);
	free(whole);
	return ok;
}

static bool refuse_taken(
	const struct placing *p, const struct listing_entry *entry, struct error *err)
{
	const char *name = p->session->destination->name;
	char *local = path_join(p->session->project.root, entry->path);
	char *move = file_command(p->session, "mv", entry->path, "-kept");
	char text[PATH_BYTES_MAX] = "";
	const bool pushed_link = entry->link != NULL &&
		readlink(local, text, sizeof(text) - 1) > 0 && strcmp(text, entry->link) == 0;

	if (pushed_link) {
		(void)error_set(err, ERROR_CONFLICT, "name the folder that it leads to",
			"%s was pushed as a symlink, so it cannot go to scratch", entry->path);
	} else {
		(void)error_set(err, ERROR_CONFLICT, NULL,
			"%s was not put on scratch: on %s it is %s%s", entry->path, name,
			entry->link != NULL ? "already a symlink to " : "not a folder",
			entry->link != NULL ? entry->link : "");
		(void)error_hint(err, "first set it aside with `%s`", move);
	}
	free(move);
	free(local);
	return false;
}

static bool check_there(struct placing *p, const struct listing_entry *entry, struct error *err)
{
	char *top = scratch_links_top(&p->destination.layout, p->destination.probe.resolved);
	struct folder *folder = ARRAY_PUSH(&p->folders);

	*folder = (struct folder){.path = entry->path,
		.place = path_join(top, entry->path),
		.there = entry->stamp.type};
	free(top);
	if (folder->there == STAMP_UNKNOWN)
		return fault_error(err, entry->fault, "read", entry->path);
	if (folder->there == STAMP_FOLDER)
		return check_no_jobs(p, folder->path, err) && check_movable(p, folder, err);
	return folder->there == STAMP_ABSENT ||
		(entry->link != NULL && strcmp(entry->link, folder->place) == 0) ||
		refuse_taken(p, entry, err);
}

/* Fills `found` with the folders that are not on scratch yet, as the destination has them. */
static bool check_all_there(
	struct placing *p, const struct strlist *paths, struct listing *found, struct error *err)
{
	struct strlist covered = {0};
	struct listing sorted = {0};
	struct tree *tree = NULL;
	bool ok = remote_tree(p->session->remote, p->session->destination->path, &tree, err);

	for (size_t i = 0; i < paths->count; i++)
		(void)listing_add_path(&sorted, paths->items[i]);
	listing_sort(&sorted);
	for (size_t i = 0; i < sorted.count; i++) {
		char *parent = path_parent(sorted.items[i].path);

		if (!path_below_any(parent, &p->links.folders) &&
			!path_below_any(parent, &covered)) {
			(void)listing_add_path(found, sorted.items[i].path);
			strlist_add(&covered, sorted.items[i].path);
		}
		free(parent);
	}
	ok = ok && tree_stat(tree, found, err);
	tree_free(tree);
	for (size_t i = 0; ok && i < found->count; i++)
		ok = check_there(p, &found->items[i], err);
	strlist_free(&covered);
	listing_free(&sorted);
	return ok;
}

/* ---- Placing ---- */

static bool move_to_trash(const struct placing *p, const char *path, struct error *err)
{
	struct strlist paths = {0};
	struct tree *tree = NULL;

	strlist_add(&paths, path);

	const bool ok =
		remote_tree(p->session->remote, p->session->destination->path, &tree, err) &&
		trash_move(tree, &paths, err);
	if (ok)
		log_note("%s could not be moved on the cluster, so its copy went to the trash "
			 "there, and it is sent again",
			path);
	tree_free(tree);
	strlist_free(&paths);
	return ok;
}

/* SFTP cannot move between disks, and an interrupted move leaves a folder in the way. */
static bool move_folder(const struct placing *p, const struct folder *folder, struct error *err)
{
	struct strlist from = {0};

	strlist_take(&from, path_join(p->session->destination->path, folder->path));

	bool ok = scratch_links_make_parents(&p->storage, folder->path, folder->place, err) &&
		move_paths(p->session->remote, &from,
			&(struct move_options){.target = folder->place}, err);
	if (!ok && folder->all_here &&
		(err->fault == FAULT_OTHER_DISK || err->kind == ERROR_CONFLICT))
		ok = move_to_trash(p, folder->path, err);
	strlist_free(&from);
	return ok;
}

/* It is remembered first, so that the next push finishes what an interrupted one began. */
static bool place(struct placing *p, const struct folder *folder, struct error *err)
{
	const struct session *session = p->session;

	scratch_links_drop(&p->links, folder->path);
	strlist_add(&p->links.folders, folder->path);
	strlist_add(&p->links.places, folder->place);
	return scratch_links_save(&p->links, session->project.root, session->destination, err) &&
		(folder->there != STAMP_FOLDER || move_folder(p, folder, err)) &&
		scratch_links_make(
			&p->storage, folder->path, folder->place, folder->there == STAMP_LINK, err);
}

static bool place_all(
	struct placing *p, const struct strlist *paths, bool dry_run, struct error *err)
{
	const struct session *session = p->session;
	struct listing found = {0};
	struct short_text brief;
	bool ok = scratch_links_load(&p->links, session->project.root, session->destination, err) &&
		check_all_there(p, paths, &found, err);

	for (size_t i = 0; ok && i < p->folders.count; i++) {
		const struct folder *folder = &p->folders.items[i];

		ok = dry_run || place(p, folder, err);
		if (ok)
			log_note("%s %s a symlink to %s:%s", folder->path,
				dry_run ? "would be" : "is", session->destination->name,
				folder->place);
	}
	if (ok && !dry_run && p->folders.count > 0)
		scratch_warning_for_path(&p->storage, &p->destination.layout.site, "copy",
			p->folders.items[0].place, &brief);
	listing_free(&found);
	return ok;
}

bool scratch_place_folders(const struct session *session, const struct strlist *folders,
	bool dry_run, struct strlist *to_push, struct error *err)
{
	struct placing p = {.session = session, .storage = session_storage(session)};
	const struct path_info *info = &p.destination;
	bool ok = true;

	for (size_t i = 0; ok && i < folders->count; i++)
		ok = check_here(session, folders->items[i], to_push, err);
	ok = ok && path_info_get(&p.destination, &p.storage, session->destination->path, err) &&
		write_check_destination(&info->layout, info->shown, info->probe.resolved, err);
	if (ok && info->area == LAYOUT_SCRATCH)
		log_note("the whole destination is on scratch, so no symlink is needed");
	else if (ok && layout_first(&info->layout, LAYOUT_SCRATCH) == NULL)
		ok = error_set(err, ERROR_FAILED,
			"if there is one, give it as `scratch` in a site profile in "
			"~/.config/ccsync/sites/",
			"found no scratch folder of yours on %s", session->destination->name);
	else if (ok)
		ok = place_all(&p, folders, dry_run, err);
	for (size_t i = 0; i < p.folders.count; i++)
		free(p.folders.items[i].place);
	free(p.folders.items);
	scratch_links_free(&p.links);
	path_info_free(&p.destination);
	return ok;
}

/* ---- Suggesting it ---- */

static bool has_scratch_apart(const struct session *session)
{
	const struct storage_context storage = session_storage(session);
	struct destination_cache cache = {0};
	struct layout layout = {0};
	struct error ignored;

	destination_cache_load(&cache, session->project.root, session->destination);

	const bool has = cache.area != LAYOUT_SCRATCH &&
		layout_detect_cached(&layout, &storage, &ignored) &&
		layout_first(&layout, LAYOUT_SCRATCH) != NULL;
	layout_free(&layout);
	destination_cache_free(&cache);
	return has;
}

void scratch_place_suggest(const struct session *session, const struct strlist *folders)
{
	for (size_t i = 0; i < folders->count && log_shows(LOG_LEVEL_NOTE); i++) {
		char *local = path_join(session->project.root, folders->items[i]);
		struct contents contents = {0};
		struct error ignored;

		(void)measure(local_tree_new(local), MEASURED_ENTRIES_MAX, &contents, &ignored);
		free(local);
		if (contents.bytes < LARGE_BYTES || !has_scratch_apart(session))
			continue;

		char *command = command_for(session, "push --scratch", folders->items[i]);
		log_note("%s/ holds %s%s; if jobs need it, `%s` puts it on scratch, outside the "
			 "destination's quota",
			folders->items[i], contents.entries < MEASURED_ENTRIES_MAX ? "" : "over ",
			text_size(contents.bytes).text, command);
		free(command);
	}
}
