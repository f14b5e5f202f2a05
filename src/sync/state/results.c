/* The list of results. Syncs with different remotes share it, so it has a lock of its own. */
#include "ccsync/sync/state/results.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/tree/tree.h"

#define RESULTS_FILE TREE_STATE "/results"

static const struct state_file_format format = {"results", 1};

bool results_load(const char *root, struct listing *results, struct error *err)
{
	char *file = path_join(root, RESULTS_FILE);
	struct buf raw = {0};
	struct reader body = {0};
	const bool ok = state_file_read(file, &format, &raw, &body, err);

	for (const char *path = NULL; ok && reader_text(&body, &path);)
		(void)listing_add_path(results, path);
	listing_sort(results);
	buf_free(&raw);
	free(file);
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

bool results_update(const char *root, struct listing *edits, struct error *err)
{
	if (edits->count == 0)
		return true;

	char *file = path_join(root, RESULTS_FILE);
	struct listing old = {0};
	struct buf b = {0};
	int lock = -1;
	bool ok = lock_results(root, &lock, err) && results_load(root, &old, err);

	listing_sort(edits);
	state_file_begin(&b, &format);
	for (size_t i = 0; i < old.count; i++)
		if (listing_find(edits, old.items[i].path) == NULL)
			buf_text(&b, old.items[i].path);
	for (size_t i = 0; i < edits->count; i++)
		if (edits->items[i].stamp.type != STAMP_ABSENT)
			buf_text(&b, edits->items[i].path);
	ok = ok && file_replace(file, &b, FILE_WRITE_QUICK, err);
	fd_close(&lock);
	buf_free(&b);
	listing_free(&old);
	free(file);
	return ok;
}
