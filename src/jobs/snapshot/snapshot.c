/* The steps of making a snapshot, and of tying a job to it. */
#include "ccsync/jobs/snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ccsync/base/log.h"
#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/query.h"
#include "jobs/snapshot/contents.h"
#include "jobs/snapshot/script_check.h"

enum { YEAR_2000 = 946684800 };

static void note_paths(const char *words, const struct strlist *paths)
{
	char *list = log_list(paths);

	if (paths->count > 0)
		log_note("  %s: %s", words, list);
	free(list);
}

static void list_origin(
	const struct catalog_rows *rows, enum catalog_origin origin, struct strlist *paths)
{
	for (size_t i = 0; i < rows->count; i++)
		if (rows->items[i].origin == origin && rows->items[i].stamp.type != STAMP_FOLDER)
			strlist_add(paths, rows->items[i].path);
}

/* Below `start`. One checkout alone writes there, so that its catalog knows all that is there. */
static char *store_in(const struct cluster *cluster, const char *start, const char *name)
{
	char *address = destination_address(cluster->destination);
	char *owner = xasprintf("%s %s", cluster->project->checkout, address);
	char *store =
		xasprintf("%s/%s-%.8s", start, name, hash_hex(hash_of(owner, strlen(owner))).text);

	free(owner);
	free(address);
	return store;
}

/* ---- A new snapshot ---- */

struct making {
	const struct cluster *cluster;
	struct project_files *files;
	char *destination;
	struct probe store;
	struct contents_uses uses;
	struct listing found; /* in the destination */
	struct contents contents;
};

static bool hash_new_files(const struct making *making, struct error *err)
{
	struct tree *local = local_tree_new(making->cluster->project->root);
	struct tree_hash_requests requests = {0};

	for (size_t i = 0; i < making->files->own.count; i++) {
		struct listing_entry *entry = &making->files->own.items[i];

		if (entry->stamp.type == STAMP_FILE && !entry->hashed)
			*ARRAY_PUSH(&requests) = (struct tree_hash_request){
				.path = entry->path, .hash = &entry->hash};
	}

	const bool ok = tree_hash_files(local, &requests, err);
	free(requests.items);
	tree_free(local);
	return ok;
}

/* For each of the folders, the names that the push has just seen there. The caller frees it. */
static uint32_t *digest_known(
	const struct listing *there, const struct strlist *folders, const struct filter *filter)
{
	uint32_t *known = xcalloc(folders->count, sizeof(*known));
	struct map numbers = {0};

	for (size_t i = 0; i < folders->count; i++)
		map_put(&numbers, folders->items[i], strlen(folders->items[i]), i);
	for (size_t i = 0, at = 0; i < there->count; i++) {
		const char *path = there->items[i].path;

		if (map_get(&numbers, path, path_parent_len(path), &at) &&
			filter_judge(filter, path, false) != FILTER_OUT)
			known[at] += tree_name_digest(path_name(path));
	}
	map_free(&numbers);
	return known;
}

static bool scan_destination(struct making *making, struct error *err)
{
	struct strlist folders = {0};
	struct filter filter = {0};
	struct tree *tree = NULL;

	if (!remote_tree(making->cluster->remote, making->destination, &tree, err))
		return false;
	contents_folders(making->files, &making->uses, &folders, &tree->follow);
	contents_filter(&filter);

	uint32_t *known = digest_known(&making->files->there, &folders, &filter);
	const bool ok = tree_list(tree,
		&(struct tree_scan){.folders = (const char *const *)folders.items,
			.folder_count = folders.count,
			.depth = 1,
			.skip_private = true,
			.filter = &filter,
			.known = known},
		&making->found, err);
	free(known);
	filter_free(&filter);
	strlist_free(&folders);
	tree_free(tree);
	return ok;
}

static bool locate_chosen_store(struct making *making, struct error *err)
{
	const struct cluster *cluster = making->cluster;
	const char *setting = cluster->destination->snapshot_dir;
	const struct storage_context storage = cluster_storage(cluster);
	struct layout layout = {0};
	bool whole = false;

	if (!layout_detect_cached(&layout, &storage, err))
		return false;

	char *start = layout_expand(&layout, setting, &whole);
	char *store = store_in(cluster, start, path_name(making->destination));
	const bool ok = (whole ||
				error_set(err, ERROR_USAGE, "write the path in full",
					"`snapshot_dir` is %s, but %s has no such variable",
					setting, remote_label(cluster->remote))) &&
		probe_paths(cluster->remote, (const char *[]){store}, 1, &making->store, err) &&
		(layout_area(&layout, making->store.resolved) != LAYOUT_NEARLINE ||
			error_set(err, ERROR_USAGE,
				"choose a folder on scratch or in project space",
				"`snapshot_dir` is %s, on nearline, which jobs cannot reach",
				setting));
	free(store);
	free(start);
	layout_free(&layout);
	return ok;
}

/* The usual place costs no round trip, unless slurm-runs is a link. */
static bool locate_store(struct making *making, struct error *err)
{
	const struct listing_entry *runs = listing_find(&making->found, CATALOG_RUNS);

	if (making->cluster->destination->snapshot_dir != NULL)
		return locate_chosen_store(making, err);

	char *store = store_in(making->cluster, making->destination, CATALOG_RUNS "/.snapshots");
	if (runs == NULL || runs->stamp.type != STAMP_LINK) {
		making->store = (struct probe){
			.resolved = store, .there.resolved = xstrdup(making->destination)};
		return true;
	}

	const bool ok = probe_paths(
		making->cluster->remote, (const char *[]){store}, 1, &making->store, err);
	free(store);
	return ok;
}

static char *new_folder_in(const char *store)
{
	const time_t now = (time_t)clock_wall_seconds();
	struct tm parts = {0};
	char date[32];

	(void)localtime_r(&now, &parts);
	(void)strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &parts);
	return xasprintf("%s/%s-%s", store, date, tree_new_run().text);
}

static void add_new_paths(const struct making *making, struct fill *fill)
{
	const struct listing *copies = &making->files->there;
	struct map by_hash = {0};

	for (size_t i = 0; i < copies->count; i++)
		if (copies->items[i].stamp.type == STAMP_FILE && copies->items[i].hashed)
			map_put(&by_hash, &copies->items[i].hash, sizeof(struct hash), i);
	for (size_t i = 0, at = 0; i < making->contents.rows.count; i++) {
		struct catalog_row *row = &making->contents.rows.items[i];
		struct fill_path *path = ARRAY_PUSH(&fill->paths);
		const struct listing_entry *pulled =
			listing_find(&making->files->pulled_there, row->path);

		*path = (struct fill_path){.row = row,
			.copy_folder = making->destination,
			.on_laptop = row->origin == CATALOG_PROJECT};
		if (row->origin == CATALOG_LOOSE)
			path->copy = listing_find(&making->found, row->path);
		else if (map_get(&by_hash, &row->hash, sizeof(row->hash), &at))
			path->copy = &copies->items[at];
		else if (pulled != NULL && pulled->hashed && hash_equal(pulled->hash, row->hash))
			path->copy = pulled;
	}
	map_free(&by_hash);
}

static void describe(const struct making *making, const char *folder, size_t sent)
{
	struct strlist shared = {0}, loose = {0};

	list_origin(&making->contents.rows, CATALOG_SHARED, &shared);
	list_origin(&making->contents.rows, CATALOG_LOOSE, &loose);
	if (sent > 0)
		log_note("snapshot: %s (%zu file%s sent)", folder, sent, text_plural(sent));
	else
		log_note("snapshot: %s", folder);
	note_paths("shared with the destination", &shared);
	note_paths("copied from the destination", &loose);
	note_paths("left in the destination, since the job does not name them",
		&making->contents.left_out);
	strlist_free(&shared);
	strlist_free(&loose);
}

/* A fresh copy of the destination's program would seem to `make` to be built from this code. */
static bool backdate_copies(const struct making *making, const char *folder, struct error *err)
{
	const struct catalog_rows *rows = &making->contents.rows;
	struct changes changes = {0};
	struct tree *tree = NULL;

	for (size_t i = 0; making->uses.makes && i < rows->count; i++) {
		struct catalog_row *row = &rows->items[i];
		const struct listing_entry *pulled =
			listing_find(&making->contents.pulled, row->path);

		if (row->stamp.type != STAMP_FILE ||
			(pulled != NULL ? project_files_is_source(pulled)
					: row->origin != CATALOG_LOOSE))
			continue;
		row->stamp.mtime_ns = (int64_t)YEAR_2000 * NS_PER_SECOND;
		*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_ATTRS,
			.path = row->path,
			.expect.type = STAMP_UNKNOWN,
			.time_rule = CHANGE_TIME_SOURCE,
			.mtime_ns = row->stamp.mtime_ns,
			.atime = clock_wall_seconds()};
	}

	const bool ok = changes.count == 0 ||
		(remote_tree(making->cluster->remote, folder, &tree, err) &&
			tree_change(tree, &changes, err));
	tree_free(tree);
	free(changes.items);
	return ok;
}

/* The catalog has the name first, so that what a killed command leaves is erased later. */
static bool build(
	const struct making *making, struct meter meter, const char *folder, struct error *err)
{
	const struct cluster *cluster = making->cluster;
	struct catalog catalog;
	struct fill fill = {.cluster = cluster,
		.catalog = &catalog,
		.destination = making->destination,
		.folder = folder,
		.existing = making->store.there.resolved,
		.meter = meter};
	bool ok = catalog_open(&catalog, cluster->project, cluster->destination->name,
			  CATALOG_WRITE, err) &&
		catalog_load_rows(&catalog, err);

	if (ok) {
		struct catalog_snapshot *snapshot = catalog_add(&catalog, folder);

		add_new_paths(making, &fill);
		ok = catalog_save(&catalog, err) && fill_run(&fill, err) &&
			backdate_copies(making, folder, err) &&
			catalog_commit(&catalog, snapshot, &making->contents.rows, err);
	}
	if (ok)
		describe(making, folder, fill.sent);
	fill_free(&fill);
	catalog_close(&catalog);
	return ok;
}

bool snapshot_make(const struct cluster *cluster, const struct submission *submission,
	struct project_files *files, struct meter meter, char **folder, struct error *err)
{
	struct making making = {.cluster = cluster, .files = files};

	contents_uses_read(&making.uses, submission, cluster);

	bool ok = hash_new_files(&making, err) &&
		cluster_need_destination(cluster, &making.destination, err) &&
		scan_destination(&making, err) && locate_store(&making, err);
	if (ok) {
		contents_choose(&making.contents,
			&(struct contents_input){.files = files,
				.uses = &making.uses,
				.found = &making.found,
				.destination = making.destination,
				.store = making.store.resolved});
		ok = script_check_run(
			submission, cluster, &making.contents.rows, making.destination, err);
	}
	if (ok) {
		*folder = new_folder_in(making.store.resolved);
		ok = build(&making, meter, *folder, err);
	}
	contents_free(&making.contents);
	contents_uses_free(&making.uses);
	listing_free(&making.found);
	probe_free(&making.store);
	free(making.destination);
	return ok;
}

/* ---- Jobs ---- */

bool snapshot_link_job(
	const struct cluster *cluster, const char *snapshot, uint32_t number, struct error *err)
{
	const struct short_text id = job_id_text(job_id_whole(number));
	struct changes changes = {0};
	struct tree *tree = NULL;
	char *destination = NULL;

	if (!cluster_need_destination(cluster, &destination, err))
		return false;

	char *runs = path_join(destination, CATALOG_RUNS), *path = path_join(CATALOG_RUNS, id.text);
	const char *below = path_below(snapshot, runs);

	if (below == NULL)
		*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_MKDIR,
			.path = CATALOG_RUNS,
			.mode_rule = CHANGE_MODE_MASKED,
			.mode = 0777};
	*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_LINK,
		.path = path,
		.from = below != NULL ? below : snapshot,
		.expect.type = STAMP_UNKNOWN};

	bool ok = remote_tree(cluster->remote, destination, &tree, err);
	if (ok) {
		strlist_add(&tree->follow, CATALOG_RUNS);
		ok = tree_change(tree, &changes, err);
	}
	tree_free(tree);
	free(changes.items);
	free(destination);
	free(runs);
	free(path);
	return ok;
}

bool snapshot_mark_job(const struct cluster *cluster, const char *path, struct job *job)
{
	struct catalog catalog;
	struct error ignored;

	if (cluster->project->root == NULL)
		return false;
	(void)catalog_open(
		&catalog, cluster->project, cluster->destination->name, CATALOG_READ, &ignored);

	const struct catalog_snapshot *snapshot = catalog_find(&catalog, path);
	const bool found = snapshot != NULL;
	if (found) {
		(void)catalog_load_rows(&catalog, &ignored);

		struct catalog_rows rows = catalog_rows_of(&catalog, snapshot);
		job->parts.snapshot = job_copy_text(job, snapshot->folder);
		strlist_free(&job->parts.shared);
		list_origin(&rows, CATALOG_SHARED, &job->parts.shared);
		free(rows.items);
	}
	catalog_close(&catalog);
	return found;
}
