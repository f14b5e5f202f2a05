/* Compares an earlier snapshot with its catalog, and fills in what a new job needs. */
#include "ccsync/jobs/snapshot/reuse.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/probe.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/query.h"
#include "jobs/snapshot/contents.h"
#include "jobs/snapshot/script_check.h"

struct reuse {
	struct catalog catalog;
	struct catalog_snapshot *snapshot;
	struct catalog_rows rows;
	struct listing found; /* what is at some of their paths now */
	struct fill fill;
	char *destination, *store;
};

static bool open_snapshot(
	struct reuse *reuse, const struct cluster *cluster, const char *folder, struct error *err)
{
	*reuse = (struct reuse){.store = path_parent(folder)};
	if (!catalog_open(&reuse->catalog, cluster->project, cluster->destination->name,
		    CATALOG_WRITE, err) ||
		!catalog_load_rows(&reuse->catalog, err) ||
		!cluster_need_destination(cluster, &reuse->destination, err))
		return false;
	reuse->snapshot = catalog_find(&reuse->catalog, folder);
	if (reuse->snapshot != NULL)
		reuse->rows = catalog_rows_of(&reuse->catalog, reuse->snapshot);
	reuse->fill = (struct fill){.cluster = cluster,
		.catalog = &reuse->catalog,
		.destination = reuse->destination,
		.folder = folder,
		.existing = "/"};
	return reuse->rows.count > 0 ||
		error_set(err, ERROR_FAILED, "make a new snapshot with `ccsync submit --snapshot`",
			"the job was not submitted: this laptop no longer knows what %s held",
			folder);
}

static void close_snapshot(struct reuse *reuse)
{
	fill_free(&reuse->fill);
	listing_free(&reuse->found);
	free(reuse->rows.items);
	free(reuse->destination);
	free(reuse->store);
	catalog_close(&reuse->catalog);
}

static bool examine(struct reuse *reuse, struct error *err)
{
	struct tree *tree = NULL;
	const bool ok = reuse->found.count == 0 ||
		(remote_tree(reuse->fill.cluster->remote, reuse->fill.folder, &tree, err) &&
			tree_stat(tree, &reuse->found, err));

	tree_free(tree);
	return ok;
}

/* What was made before a failure is recorded too, or it would count as a job's. */
static bool refill(struct reuse *reuse, struct error *err)
{
	struct probe store = {0};
	struct error unreported;

	reuse->snapshot->used = clock_wall_seconds();
	if (reuse->fill.paths.count == 0)
		return catalog_save(&reuse->catalog, err);

	bool ok = probe_paths(
		reuse->fill.cluster->remote, (const char *[]){reuse->store}, 1, &store, err);
	reuse->fill.existing = store.there.resolved;
	ok = ok && fill_run(&reuse->fill, err);
	probe_free(&store);
	return catalog_commit(
		       &reuse->catalog, reuse->snapshot, &reuse->rows, ok ? err : &unreported) &&
		ok;
}

/* Leaves `on_laptop` set where the project's file still has the content that is wanted. */
static bool compare_with_laptop(const struct fill *fill, struct error *err)
{
	struct tree *local = local_tree_new(fill->cluster->project->root);
	struct hash *hashes = xcalloc(fill->paths.count, sizeof(*hashes));
	struct tree_hash_requests requests = {0};

	for (size_t i = 0; i < fill->paths.count; i++) {
		struct fill_path *path = &fill->paths.items[i];

		if (path->row->stamp.type == STAMP_FILE)
			*ARRAY_PUSH(&requests) = (struct tree_hash_request){.path = path->row->path,
				.hash = &hashes[i],
				.hashed = &path->on_laptop};
	}

	const bool ok = tree_hash_files(local, &requests, err);
	for (size_t i = 0; i < fill->paths.count; i++)
		fill->paths.items[i].on_laptop &=
			hash_equal(hashes[i], fill->paths.items[i].row->hash);
	free(requests.items);
	free(hashes);
	tree_free(local);
	return ok;
}

/* What a job has put in the place of a folder is left alone, and so is all that was below it. */
static void add_missing_paths(struct reuse *reuse)
{
	struct strlist changed = {0};
	const char *replaced = NULL;

	for (size_t i = 0; i < reuse->rows.count; i++) {
		struct catalog_row *row = &reuse->rows.items[i];
		const struct listing_entry *found = &reuse->found.items[i];

		if (replaced != NULL && path_below(row->path, replaced) != NULL)
			continue;
		if (found->stamp.type == STAMP_ABSENT) {
			if (row->origin != CATALOG_LOOSE || row->stamp.type == STAMP_FOLDER)
				ARRAY_PUSH(&reuse->fill.paths)->row = row;
		} else if (!row->writable && !catalog_row_is_intact(row, found)) {
			strlist_add(&changed, replaced = row->path);
		}
	}

	char *list = log_list(&changed);
	if (changed.count > 0)
		log_warning("these have been changed in the snapshot, and the job runs them as "
			    "they are: %s",
			list);
	free(list);
	strlist_free(&changed);
}

bool reuse_restore(const struct cluster *cluster, const char *folder, struct fill_stored stored,
	struct error *err)
{
	struct reuse reuse;
	bool ok = open_snapshot(&reuse, cluster, folder, err);

	for (size_t i = 0; ok && i < reuse.rows.count; i++)
		(void)listing_add_path(&reuse.found, reuse.rows.items[i].path);
	ok = ok && examine(&reuse, err);
	if (ok) {
		add_missing_paths(&reuse);
		reuse.fill.stored = stored;
		ok = compare_with_laptop(&reuse.fill, err) && refill(&reuse, err);
	}
	if (ok && reuse.fill.lost.count > 0) {
		char *list = log_list(&reuse.fill.lost);

		ok = error_set(err, ERROR_FAILED,
			"put that version back in the project, or make a new snapshot with `ccsync "
			"submit --snapshot`",
			"the job was not submitted: code is gone from %s, and there is no copy of "
			"%s as "
			"it was then",
			folder, list);
		free(list);
	} else if (ok && reuse.fill.paths.count > 0) {
		log_note("put the missing code back into %s", folder);
	}
	close_snapshot(&reuse);
	return ok;
}

bool reuse_admit(const struct cluster *cluster, const struct submission *submission,
	const char *folder, struct error *err)
{
	struct contents_uses uses;
	struct reuse reuse;
	bool ok = open_snapshot(&reuse, cluster, folder, err) &&
		script_check_run(submission, cluster, &reuse.rows, reuse.destination, err);

	contents_uses_read(&uses, submission, cluster);
	for (size_t i = 0; ok && i < reuse.rows.count; i++) {
		const struct catalog_row *row = &reuse.rows.items[i];

		if (row->stamp.type == STAMP_FILE && !row->writable &&
			contents_uses_write(&uses, row->path))
			(void)listing_add_path(&reuse.found, row->path);
	}
	ok = ok && examine(&reuse, err);
	for (size_t i = 0; ok && i < reuse.found.count; i++) {
		const struct listing_entry *found = &reuse.found.items[i];
		struct catalog_row *row = catalog_rows_find(&reuse.rows, found->path);

		if (!catalog_row_is_intact(row, found))
			continue;
		row->writable = true;
		*ARRAY_PUSH(&reuse.fill.paths) = (struct fill_path){.row = row,
			.replaces.type = STAMP_UNKNOWN,
			.copy_folder = folder,
			.copy = found};
	}
	ok = ok && refill(&reuse, err);
	contents_uses_free(&uses);
	close_snapshot(&reuse);
	return ok;
}
