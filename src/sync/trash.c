/* Naming, listing and expiring the batches of a trash. */
#include "ccsync/sync/trash.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/query.h"

/* A batch is called 20270101T073000.123456Z-RUN.v1; the end is the version of its layout. */
#define VERSION_SUFFIX ".v1"
#define NAME_SHAPE "########T######.######Z-"
enum { KEEP_SECONDS = TRASH_DAYS * SECONDS_PER_DAY };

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

/* `name` may go on with a slash and a path. False for anything but a batch of this version. */
static bool batch_time(const char *name, int64_t *time)
{
	const size_t len = strcspn(name, "/"), suffix = strlen(VERSION_SUFFIX);

	if (!has_batch_shape(name) || strncmp(name + len - suffix, VERSION_SUFFIX, suffix) != 0)
		return false;

	struct tm utc = {.tm_year = number_at(name, 4) - 1900,
		.tm_mon = number_at(name + 4, 2) - 1,
		.tm_mday = number_at(name + 6, 2),
		.tm_hour = number_at(name + 9, 2),
		.tm_min = number_at(name + 11, 2),
		.tm_sec = number_at(name + 13, 2)};
	*time = timegm(&utc);
	return true;
}

static bool list_trash(
	struct tree *tree, unsigned depth, struct listing *listing, struct error *err)
{
	const char *const folder = TREE_TRASH;

	return tree_list(tree,
		&(struct tree_scan){.folders = &folder, .folder_count = 1, .depth = depth}, listing,
		err);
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

static bool sweep(struct tree *tree, int64_t now, int64_t *sweep_at, struct error *err)
{
	struct listing batches = {0};
	struct strlist expired = {0};
	bool ok = list_trash(tree, 1, &batches, err);

	for (size_t i = 0; ok && i < batches.count; i++) {
		int64_t time = 0;

		if (!batch_time(path_name(batches.items[i].path), &time) ||
			batches.items[i].fault != FAULT_NONE)
			continue;
		if (time + KEEP_SECONDS < now)
			strlist_add(&expired, batches.items[i].path);
		else
			*sweep_at = MIN_OF(*sweep_at, time + KEEP_SECONDS + 1);
	}
	ok = ok && erase(tree, &expired, err);
	strlist_free(&expired);
	listing_free(&batches);
	return ok;
}

void trash_sweep_if_due(struct tree *const trees[SIDE_COUNT], int64_t *sweep_at)
{
	const int64_t now = clock_wall_seconds();
	const bool due = *sweep_at != 0 && *sweep_at <= now;
	struct error why;

	if (*sweep_at == 0 || due)
		*sweep_at = now + KEEP_SECONDS;
	for (size_t side = 0; due && side < SIDE_COUNT; side++)
		if (!sweep(trees[side], now, sweep_at, &why))
			log_warning("old trash was not emptied: %s", why.message);
}

static int compare_versions(const void *left, const void *right)
{
	const struct trash_item *a = left, *b = right;
	const int order = path_compare(a->path, b->path);

	return order != 0 ? order : strcmp(b->entry.path, a->entry.path);
}

/* On the cluster, a batch that we can read and others cannot is one that no other user has made. */
static bool is_ours(const struct trash *trash, enum side side, const char *path, const char *end)
{
	char *name = xstrndup(path, end != NULL ? (size_t)(end - path) : strlen(path));
	const struct listing_entry *batch = listing_find(&trash->listings[side], name);

	free(name);
	return side == SIDE_LOCAL || (batch != NULL && (batch->stamp.mode & 077) == 0);
}

static void take_entry(struct trash *trash, enum side side, const struct tree *tree,
	const struct listing_entry *entry)
{
	const char *batch = path_below(entry->path, TREE_TRASH);
	const char *slash = batch != NULL ? strchr(batch, '/') : NULL;
	const enum stamp_type type = entry->stamp.type;
	struct error why;
	int64_t time = 0;

	if (batch == NULL)
		return;
	if (entry->fault != FAULT_NONE) {
		(void)tree_error(tree, entry->fault, "read", entry->path, &why);
		log_warning("%s", why.message);
	} else if (!batch_time(batch, &time)) {
		if (slash == NULL && has_batch_shape(batch))
			log_warning(
				"%s is from a newer version of ccsync; upgrade to restore from it",
				entry->path);
	} else if (!is_ours(trash, side, entry->path, slash)) {
		if (slash == NULL)
			log_warning("%s is open to other users, so nothing is restored from it; "
				    "if it is yours, give it the mode 700",
				entry->path);
	} else if (slash != NULL && (type == STAMP_FILE || type == STAMP_LINK) &&
		!path_is_private(slash + 1)) {
		*ARRAY_PUSH(trash) = (struct trash_item){
			.path = slash + 1, .entry = *entry, .time = time, .side = side};
	}
}

bool trash_list(struct tree *const trees[SIDE_COUNT], struct trash *trash, struct error *err)
{
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++) {
		if (trees[side] != NULL && !list_trash(trees[side], 0, &trash->listings[side], err))
			return false;
		for (size_t i = 0; i < trash->listings[side].count; i++)
			take_entry(trash, side, trees[side], &trash->listings[side].items[i]);
	}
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
