/* Naming the batches of a trash, and listing and measuring all that it holds. */
#include "ccsync/sync/trash.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/previous_version.h"
#include "ccsync/tree/query.h"

/* A batch is called 20270101T073000.123456Z-RUN.v1; the end is the version of its layout. */
#define VERSION_SUFFIX ".v1"
#define NAME_SHAPE "########T######.######Z-"

char *trash_new_batch(void)
{
	const int64_t now = clock_wall_ns();
	const time_t seconds = (time_t)(now / NS_PER_SECOND);
	char when[32] = "";
	struct tm utc;

	(void)strftime(when, sizeof(when), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
	return xasprintf(TREE_TRASH "/%s.%06dZ-%s" VERSION_SUFFIX, when,
		(int)(now % NS_PER_SECOND / 1000), tree_new_run().text);
}

static int number_at(const char *digits, size_t len)
{
	int value = 0;

	while (len-- > 0)
		value = value * 10 + (*digits++ - '0');
	return value;
}

static bool has_batch_shape(const char *name)
{
	for (const char *shape = NAME_SHAPE; *shape != '\0'; shape++, name++)
		if (*shape == '#' ? *name < '0' || *name > '9' : *name != *shape)
			return false;
	return true;
}

bool trash_batch_time(const char *batch, int64_t *run_us)
{
	const char *name = path_below(batch, TREE_TRASH);

	if (name == NULL || strchr(name, '/') != NULL || !has_batch_shape(name) ||
		!text_ends_with(name, VERSION_SUFFIX))
		return false;

	struct tm utc = {.tm_year = number_at(name, 4) - 1900,
		.tm_mon = number_at(name + 4, 2) - 1,
		.tm_mday = number_at(name + 6, 2),
		.tm_hour = number_at(name + 9, 2),
		.tm_min = number_at(name + 11, 2),
		.tm_sec = number_at(name + 13, 2)};
	*run_us = (int64_t)timegm(&utc) * 1000000 + number_at(name + 16, 6);
	return true;
}

static int compare_versions(const void *left, const void *right)
{
	const struct trash_item *a = left, *b = right;
	const int order = path_compare(a->path, b->path);

	if (order != 0 || a->run_us == b->run_us)
		return order != 0 ? order : strcmp(b->entry.path, a->entry.path);
	return a->run_us > b->run_us ? -1 : 1;
}

/* A batch, or a checkout's folder of previous versions. */
struct holder {
	const char *path; /* NULL if nothing is taken from it */
	int64_t run_us;   /* of a batch */
	bool short_lived;
};

/* On the cluster, a folder that we can read and others cannot is one that no other user has made.
 */
static struct holder open_holder(const struct tree *tree, const struct listing_entry *entry)
{
	struct holder holder = {.short_lived = path_below(entry->path, TREE_PREVIOUS) != NULL};

	if (entry->stamp.type != STAMP_FOLDER)
		return holder;
	if (!holder.short_lived && !trash_batch_time(entry->path, &holder.run_us)) {
		if (has_batch_shape(path_name(entry->path)))
			log_warning(
				"%s is from a newer version of ccsync; upgrade to restore from it",
				entry->path);
	} else if (tree_side(tree) == SIDE_REMOTE && (entry->stamp.mode & 077) != 0) {
		log_warning("%s is open to other users, so nothing is restored from it; "
			    "if it is yours, give it the mode 700",
			entry->path);
	} else {
		holder.path = entry->path;
	}
	return holder;
}

static void take_version(struct trash *trash, enum side side, const struct holder *holder,
	const struct listing_entry *entry)
{
	const char *path = path_below(entry->path, holder->path);
	struct previous_version_name name = {.run_us = holder->run_us};

	if (path == NULL || (holder->short_lived && !previous_version_parse(path, &name)))
		return;
	if (holder->short_lived)
		path = arena_copy(&trash->listings[side].strings, path, name.path_len);
	if (path_is_safe(path) && !path_is_private(path))
		*ARRAY_PUSH(trash) = (struct trash_item){.path = path,
			.entry = *entry,
			.run_us = name.run_us,
			.side = side,
			.short_lived = holder->short_lived};
}

static bool is_holder(const char *path)
{
	const char *batch = path_below(path, TREE_TRASH);
	const char *name = batch != NULL ? batch : path_below(path, TREE_PREVIOUS);

	return name != NULL && name[0] != '\0' && strchr(name, '/') == NULL;
}

static bool list_side(struct trash *trash, struct tree *tree, enum side side, struct error *err)
{
	static const char *const folders[] = {TREE_PREVIOUS, TREE_TRASH};
	const struct tree_scan scan = {.folders = folders, .folder_count = COUNT_OF(folders)};
	struct listing *listing = &trash->listings[side];
	struct holder holder = {0};
	struct error why;

	if (!tree_list(tree, &scan, listing, err))
		return false;
	for (size_t i = 0; i < listing->count; i++) {
		const struct listing_entry *entry = &listing->items[i];
		const enum stamp_type type = entry->stamp.type;

		/* Another user's folder is closed, and that is as it should be. */
		if (entry->fault == FAULT_DENIED && is_holder(entry->path) && side == SIDE_REMOTE)
			continue;
		if (entry->fault != FAULT_NONE) {
			(void)tree_error(tree, entry->fault, "read", entry->path, &why);
			log_warning("%s", why.message);
		} else if (is_holder(entry->path)) {
			holder = open_holder(tree, entry);
		} else if (holder.path != NULL && (type == STAMP_FILE || type == STAMP_LINK)) {
			take_version(trash, side, &holder, entry);
		}
	}
	return true;
}

bool trash_list(struct tree *const trees[SIDE_COUNT], struct trash *trash, struct error *err)
{
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++)
		if (trees[side] != NULL && !list_side(trash, trees[side], side, err))
			return false;
	array_sort(trash->items, trash->count, sizeof(struct trash_item), compare_versions);
	return true;
}

void trash_free(struct trash *trash)
{
	free(trash->items);
	listing_free(&trash->listings[SIDE_LOCAL]);
	listing_free(&trash->listings[SIDE_REMOTE]);
	*trash = (struct trash){0};
}

struct tree_run_id trash_item_id(const struct trash_item *item)
{
	struct tree_run_id id = {0};

	memcpy(id.text, hash_hex(hash_of(&item->run_us, sizeof(item->run_us))).text,
		sizeof(id.text) - 1);
	return id;
}

bool trash_measure(struct tree *tree, struct trash_size *size, struct error *err)
{
	struct trash trash = {0};
	const bool ok = list_side(&trash, tree, tree_side(tree), err);

	*size = (struct trash_size){.files = trash.count};
	for (size_t i = 0; i < trash.count; i++) {
		const struct trash_item *item = &trash.items[i];

		size->bytes += item->entry.stamp.size;
		size->short_lived_files += item->short_lived;
		size->short_lived_bytes += item->short_lived ? item->entry.stamp.size : 0;
	}
	trash_free(&trash);
	return ok;
}

bool trash_move(struct tree *tree, const struct strlist *paths, struct error *err)
{
	const struct tree_run_id run = tree_new_run();
	char *batch = trash_new_batch();
	struct changes changes = {0};

	for (size_t i = 0; i < paths->count; i++)
		*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_REMOVE,
			.path = paths->items[i],
			.expect.type = STAMP_UNKNOWN,
			.trash = true};
	changes_sort(&changes);

	bool ok = tree_apply(tree,
		&(struct tree_apply){.changes = changes.items,
			.count = changes.count,
			.run = run.text,
			.trash = batch},
		err);
	for (size_t i = 0; ok && i < changes.count; i++)
		if (changes.items[i].fault != FAULT_NONE)
			ok = tree_error(tree, changes.items[i].fault, "move to the trash",
				changes.items[i].path, err);
	free(changes.items);
	free(batch);
	return ok;
}
