/* Only what the catalog lists, and what is still as it was made, is ever removed. */
#include "ccsync/jobs/snapshot/clear.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/jobs/snapshot/catalog.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/query.h"

#define KEPT_SECONDS ((int64_t)CLEAR_AFTER_DAYS * SECONDS_PER_DAY)
/* No further snapshot is begun after this long; the next command goes on. */
static const double WORK_SECONDS = 5;

static bool list_all(struct tree *tree, struct listing *found, struct error *err)
{
	return tree_list(tree,
		&(struct tree_scan){.folders = (const char *[]){""}, .folder_count = 1}, found,
		err);
}

/* The row of an entry that is as it was made, or NULL. Whole seconds prove too little of a copy. */
static const struct catalog_row *intact_row(
	const struct catalog_rows *rows, const struct listing_entry *entry)
{
	const struct catalog_row *row = catalog_rows_find(rows, entry->path);

	return row != NULL && catalog_row_is_intact(row, entry) &&
			!(row->writable && entry->stamp.coarse)
		? row
		: NULL;
}

bool clear_list_written(const struct cluster *cluster, struct tree *tree, struct listing *written,
	struct error *err)
{
	struct catalog catalog;
	struct catalog_rows rows = {0};
	struct listing found = {0};
	const bool ok = catalog_open(&catalog, cluster->project, cluster->destination->name,
				CATALOG_READ, err) &&
		catalog_load_rows(&catalog, err) && list_all(tree, &found, err);
	const struct catalog_snapshot *snapshot = catalog_find(&catalog, tree->root);

	if (snapshot != NULL)
		rows = catalog_rows_of(&catalog, snapshot);
	for (size_t i = 0; ok && i < found.count; i++)
		if (intact_row(&rows, &found.items[i]) == NULL)
			(void)listing_add(written, &found.items[i]);
	listing_free(&found);
	free(rows.items);
	catalog_close(&catalog);
	return ok;
}

static bool erase(const struct cluster *cluster, struct catalog *catalog,
	struct catalog_snapshot *snapshot, struct error *err)
{
	char *store = path_parent(snapshot->folder);
	struct strlist names = {0};
	struct tree *tree = NULL;

	strlist_add(&names, path_name(snapshot->folder));

	const bool ok =
		remote_tree(cluster->remote, store, &tree, err) && tree_erase(tree, &names, err);
	if (ok)
		catalog_drop(catalog, snapshot);
	tree_free(tree);
	strlist_free(&names);
	free(store);
	return ok;
}

void clear_unused(const struct cluster *cluster, const char *folder)
{
	struct catalog catalog;
	struct error err;
	struct catalog_snapshot *snapshot = catalog_open(&catalog, cluster->project,
						    cluster->destination->name, CATALOG_WRITE, &err)
		? catalog_find(&catalog, folder)
		: NULL;

	if (snapshot != NULL) {
		*snapshot = (struct catalog_snapshot){.folder = snapshot->folder};
		if (!catalog_save(&catalog, &err) || !erase(cluster, &catalog, snapshot, &err) ||
			!catalog_save(&catalog, &err))
			log_verbose("%s", err.message);
	}
	catalog_close(&catalog);
}

/* A file that cannot be made again from the laptop stays, and so does one that jobs may write. */
static void plan_removals(const struct catalog_rows *rows, const struct listing *found,
	struct changes *changes, int64_t *last_write)
{
	for (size_t i = 0; i < found->count; i++) {
		const struct listing_entry *entry = &found->items[i];
		const struct catalog_row *row = intact_row(rows, entry);

		if (row == NULL && entry->stamp.type == STAMP_FILE)
			*last_write = MAX_OF(*last_write, entry->stamp.mtime_ns / NS_PER_SECOND);
		if (row == NULL || row->origin != CATALOG_PROJECT || row->writable)
			continue;

		struct change *change = ARRAY_PUSH(changes);
		*change = (struct change){
			.kind = entry->stamp.type == STAMP_FOLDER ? CHANGE_RMDIR : CHANGE_REMOVE,
			.path = entry->path,
			.expect = entry->stamp};
		/* Removing one of a file's names changes the ctime of the others. */
		change->expect.coarse = true;
	}
	changes_sort(changes);
}

/* An unfinished one has never been used. */
static bool is_due(const struct catalog_snapshot *snapshot)
{
	return snapshot->state != CATALOG_CLEARED &&
		clock_wall_seconds() - KEPT_SECONDS >= snapshot->used;
}

/* A late write shows a job that ccsync never saw. A folder that holds what a job wrote stays. */
static bool remove_code(const struct cluster *cluster, struct catalog *catalog,
	struct catalog_snapshot *snapshot, struct error *err)
{
	struct catalog_rows rows = catalog_rows_of(catalog, snapshot);
	const struct tree_run_id run = tree_new_run();
	struct listing found = {0};
	struct changes changes = {0};
	struct tree *tree = NULL;
	int64_t last_write = snapshot->used;
	bool ok = remote_tree(cluster->remote, snapshot->folder, &tree, err) &&
		list_all(tree, &found, err);

	plan_removals(&rows, &found, &changes, &last_write);
	snapshot->used = MIN_OF(last_write, clock_wall_seconds());
	if (ok && is_due(snapshot)) {
		ok = tree_apply(tree,
			&(struct tree_apply){
				.changes = changes.items, .count = changes.count, .run = run.text},
			err);
		if (ok) {
			snapshot->state = CATALOG_CLEARED;
			log_verbose("cleared the old code out of %s", snapshot->folder);
		}
	}
	tree_free(tree);
	listing_free(&found);
	free(changes.items);
	free(rows.items);
	return ok;
}

static bool has_snapshot(const struct job *job)
{
	return job->parts.snapshot != NULL;
}

static void try_tomorrow(struct catalog_snapshot *snapshot)
{
	snapshot->used =
		MAX_OF(snapshot->used, clock_wall_seconds() - KEPT_SECONDS + SECONDS_PER_DAY);
}

/* Brings `used` up to the end of each snapshot's last job, one that was submitted by hand too. */
static bool note_jobs(struct cluster *cluster, const struct catalog *catalog, struct error *err)
{
	struct job_list jobs = {0};
	bool ok =
		ledger_load_if(&cluster->ledger, LEDGER_ALL, SIZE_MAX, has_snapshot, &jobs, err) &&
		refresh_run(cluster, &(struct refresh_options){.whole_queue = true}, &jobs, err);

	if (ok && cluster->queue_error.message[0] != '\0') {
		*err = cluster->queue_error;
		ok = false;
	}
	for (size_t i = 0; ok && i < jobs.count; i++) {
		const struct job *job = &jobs.items[i];
		struct catalog_snapshot *snapshot = catalog_find(
			catalog, has_snapshot(job) ? job->parts.snapshot : job->folder);

		for (size_t k = 0; snapshot != NULL && k < job->tasks.count; k++) {
			if (task_is_final(&job->tasks.items[k]))
				snapshot->used = MAX_OF(snapshot->used, job->tasks.items[k].ended);
			else if (!job->forgotten)
				try_tomorrow(snapshot);
		}
	}
	job_list_free(&jobs);
	return ok;
}

static bool has_old_code(const struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->snapshots.count; i++)
		if (catalog->snapshots.items[i].state == CATALOG_WHOLE &&
			is_due(&catalog->snapshots.items[i]))
			return true;
	return false;
}

void clear_if_due(struct cluster *cluster)
{
	const double start = clock_elapsed();
	struct catalog catalog;
	struct error err;
	bool changed = false;
	bool ok = catalog_open(&catalog, cluster->project, cluster->destination->name,
		CATALOG_WRITE_IF_FREE, &err);

	if (ok && has_old_code(&catalog)) {
		changed = true;
		ok = catalog_load_rows(&catalog, &err) && note_jobs(cluster, &catalog, &err);
	}
	for (size_t i = catalog.snapshots.count; i-- > 0;) {
		struct catalog_snapshot *snapshot = &catalog.snapshots.items[i];

		if (!is_due(snapshot) || (ok && clock_elapsed() - start > WORK_SECONDS))
			continue;
		changed = true;
		ok = ok &&
			(snapshot->state == CATALOG_UNFINISHED ? erase : remove_code)(
				cluster, &catalog, snapshot, &err);
		if (!ok)
			try_tomorrow(snapshot);
	}
	if ((changed && !catalog_save(&catalog, &err)) || !ok)
		log_warning("old snapshots were not cleared: %s", err.message);
	catalog_close(&catalog);
}
