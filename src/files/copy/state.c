/* Journals, and notes on folders that are half made, in the "copies" folder of the user's state. */
#include "files/copy/state.h"

#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/os/userdirs.h"
#include "ccsync/transfer/journal.h"

/* How many copies into one folder run at once; a further one waits. */
enum { SLOT_COUNT = 8 };

/* Names one path whatever the current folder is. `host` is NULL for this machine. */
static void add_address(struct buf *key, const char *host, const char *folder, const char *path)
{
	char *current = host == NULL ? realpath(".", NULL) : NULL;
	char *joined = path_join(folder, path);
	char *whole = path_from(current != NULL ? current : "", joined);
	char *tidy = path_tidy(whole);

	buf_text(key, host);
	buf_text(key, tidy);
	free(tidy);
	free(whole);
	free(joined);
	free(current);
}

static void add_target(
	struct buf *key, const struct remote *remote, const char *folder, const char *path)
{
	buf_text(key, remote != NULL ? remote_user(remote) : NULL);
	add_address(key, remote != NULL ? remote_label(remote) : NULL, folder, path);
}

/* Frees the key. */
static char *path_for(struct buf *key, const char *suffix)
{
	char *stem = state_file_user_path("copies", key->data, key->len);
	char *path = xasprintf("%s%s", stem, suffix);

	free(stem);
	buf_free(key);
	return path;
}

static struct buf route_key(const struct copy_route *route)
{
	struct buf key = {0};

	add_address(&key, route->source->host, route->source->root, route->from);
	add_target(&key, route->target->remote, route->target->path, route->to);
	return key;
}

char *copy_hashes_path(const struct copy_route *route)
{
	struct buf key = route_key(route);
	char *path = state_file_user_path("copies/hashes", key.data, key.len);

	buf_free(&key);
	return path;
}

static char *mark_path(const struct copy_route *route)
{
	struct buf key = route_key(route);

	return path_for(&key, ".unfinished");
}

void copy_mark_unfinished(const struct copy_route *route, bool unfinished)
{
	char *path = mark_path(route);
	struct error ignored; /* The journal is in the same folder, and its error will be told. */

	if (!unfinished)
		(void)unlink(path);
	else if (file_make_parents(path, 0700, &ignored))
		(void)file_replace(path, &(struct buf){0}, FILE_WRITE_QUICK, &ignored);
	free(path);
}

bool copy_is_unfinished(const struct copy_route *route)
{
	char *path = mark_path(route);
	struct stat st;
	const bool found = stat(path, &st) == 0;
	const bool expired = found && clock_wall_seconds() - st.st_mtime > SECONDS_PER_DAY;

	if (expired)
		(void)unlink(path);
	free(path);
	return found && !expired;
}

/* One of the journals for a target folder, and the lock that goes with it. */
struct slot {
	char *journal_path, *lock_path;
	int lock;
};

static void slot_release(struct slot *slot)
{
	if (slot->lock >= 0)
		(void)unlink(slot->lock_path);
	fd_close(&slot->lock);
	free(slot->journal_path);
	free(slot->lock_path);
	*slot = (struct slot){.lock = -1};
}

static void slot_name(struct slot *slot, const char *stem, unsigned number)
{
	slot_release(slot);
	slot->journal_path = xasprintf("%s-%u.journal", stem, number);
	slot->lock_path = xasprintf("%s-%u.lock", stem, number);
}

/* A holder removes the lock file as it leaves, and a lock on a removed file is worth nothing. */
static bool lock_is_current(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && st.st_nlink > 0;
}

static bool slot_try(struct slot *slot)
{
	if (file_try_lock(slot->lock_path, &slot->lock) && !lock_is_current(slot->lock))
		fd_close(&slot->lock);
	return slot->lock >= 0;
}

/* A slot with a journal comes first, since that has something to resume or to remove. */
static bool slot_take(struct slot *slot, const char *stem, struct error *err)
{
	for (unsigned turn = 0; turn < 2 * SLOT_COUNT; turn++) {
		slot_name(slot, stem, turn % SLOT_COUNT);
		if ((turn >= SLOT_COUNT || access(slot->journal_path, F_OK) == 0) && slot_try(slot))
			return true;
	}
	while (file_lock(slot->lock_path, &slot->lock, err)) {
		if (lock_is_current(slot->lock))
			return true;
		fd_close(&slot->lock);
	}
	return false;
}

bool copy_has_leftovers(const struct remote *remote, const char *root)
{
	struct buf key = {0};
	struct slot slot = {.lock = -1};
	bool found = false;

	add_target(&key, remote, root, "");

	char *stem = path_for(&key, "");
	for (unsigned number = 0; !found && number < SLOT_COUNT; number++) {
		slot_name(&slot, stem, number);
		found = access(slot.journal_path, F_OK) == 0;
	}
	slot_release(&slot);
	free(stem);
	return found;
}

bool copy_transfer(struct transfer *transfer, const struct remote *remote, struct error *err)
{
	struct buf key = {0};
	struct slot slot = {.lock = -1};
	char *chunk_folder = userdirs_state("copies/chunks");

	add_target(&key, remote, transfer->target->root, "");
	transfer->chunk_folder = chunk_folder;

	char *stem = path_for(&key, "");
	const bool ok = file_make_parents(stem, 0700, err) && slot_take(&slot, stem, err) &&
		journal_open(&transfer->journal, slot.journal_path, err) &&
		transfer_run(transfer, err) && journal_settle(transfer->journal, err);

	journal_free(transfer->journal);
	transfer->journal = NULL;
	transfer->chunk_folder = NULL;
	slot_release(&slot);
	free(stem);
	free(chunk_folder);
	return ok;
}
