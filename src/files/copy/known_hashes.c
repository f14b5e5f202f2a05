/* A sorted list of pairs of hashes, in a file that is only a cache. */
#include "files/copy/known_hashes.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/state_file.h"

/* A smaller copy is read again in no time, and leaves no file behind. */
enum { WORTH_SAVING_BYTES = 1 << 20, KEEP_SECONDS = 30 * SECONDS_PER_DAY };

static const struct state_file_format format = {"hashes", 1};

static int compare_files(const void *left, const void *right)
{
	const struct known_hash *a = left, *b = right;

	if (a->file.high != b->file.high)
		return a->file.high < b->file.high ? -1 : 1;
	return (a->file.low > b->file.low) - (a->file.low < b->file.low);
}

static struct hash name_file(const struct tree *tree, const char *path, const struct stamp *stamp)
{
	char *address = tree_display(tree, path);
	struct stamp settled = *stamp;
	struct buf key = {0};

	settled.racy = false;
	buf_text(&key, address);
	stamp_write(&key, &settled);

	const struct hash name = hash_of(key.data, key.len);
	buf_free(&key);
	free(address);
	return name;
}

struct known_hashes known_hashes_load(char *path)
{
	struct known_hashes known = {.path = path};
	struct buf body = {0};

	state_file_load_cache(&format, path, &body);

	struct reader r = reader_of(&body);
	for (struct known_hash pair; hash_read(&r, &pair.file) && hash_read(&r, &pair.content);)
		*ARRAY_PUSH(&known.before) = pair;
	buf_free(&body);
	return known;
}

bool known_hashes_find(const struct known_hashes *known, const struct tree *tree, const char *path,
	const struct stamp *stamp, struct hash *hash)
{
	if (known->before.count == 0)
		return false;

	const struct known_hash key = {.file = name_file(tree, path, stamp)};
	const struct known_hash *found =
		bsearch(&key, known->before.items, known->before.count, sizeof(key), compare_files);
	if (found != NULL)
		*hash = found->content;
	return found != NULL;
}

void known_hashes_add(struct known_hashes *known, const struct tree *tree, const char *path,
	const struct stamp *stamp, struct hash hash)
{
	/* SFTP shows only the size and the mtime, and an edit can keep both. */
	if (stamp->type != STAMP_FILE || stamp->racy || stamp->coarse)
		return;
	*ARRAY_PUSH(&known->now) = (struct known_hash){name_file(tree, path, stamp), hash};
	known->bytes += stamp->size;
}

static void remove_unused(const char *path)
{
	char *parent = path_parent(path);
	DIR *folder = opendir(parent);
	struct stat st;

	free(parent);
	if (folder == NULL)
		return;
	for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;)
		if (fstatat(dirfd(folder), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
			S_ISREG(st.st_mode) && st.st_mtime < clock_wall_seconds() - KEEP_SECONDS)
			(void)unlinkat(dirfd(folder), entry->d_name, 0);
	(void)closedir(folder);
}

void known_hashes_save(struct known_hashes *known)
{
	struct known_hash_list *now = &known->now;
	struct buf body = {0};
	struct error err;

	if (known->bytes < WORTH_SAVING_BYTES)
		return;
	array_sort(now->items, now->count, sizeof(*now->items), compare_files);
	for (size_t i = 0; i < now->count; i++) {
		hash_write(&body, now->items[i].file);
		hash_write(&body, now->items[i].content);
	}
	if (!state_file_save(&format, known->path, &body, &err))
		log_verbose("%s", err.message);
	if (known->before.count == 0)
		remove_unused(known->path);
	buf_free(&body);
}

void known_hashes_free(struct known_hashes *known)
{
	free(known->path);
	free(known->before.items);
	free(known->now.items);
	*known = (struct known_hashes){0};
}
