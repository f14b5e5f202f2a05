/* One scan for each operand, added up as it arrives. Only a key is kept of each file. */
#include "ccsync/files/usage.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/files/wildcards.h"
#include "ccsync/tree/glob.h"
#include "files/async_stat.h"

/* Open addressing; 0 is a free slot. */
struct key_set {
	uint64_t *slots;
	size_t count, capacity;
};

struct counting {
	struct usage *usage;
	struct tree *tree;
	struct strlist folders; /* to scan */
	struct map rows;        /* by their paths in the tree */
	struct arena keys;
	struct key_set files;
	uint64_t entries;
};

static bool put_key(uint64_t *slots, size_t capacity, uint64_t key)
{
	size_t at = key % capacity;

	while (slots[at] != 0 && slots[at] != key)
		at = (at + 1) % capacity;

	const bool added = slots[at] == 0;
	slots[at] = key;
	return added;
}

/* Stamps do not name their disk, so the size and the time stand in for that. */
static bool is_first_name(struct key_set *set, const struct stamp *stamp)
{
	if (stamp->coarse)
		return true;
	if (set->count * 2 >= set->capacity) {
		const size_t capacity = MAX_OF(set->capacity * 2, (size_t)1024);
		uint64_t *slots = xcalloc(capacity, sizeof(*slots));

		for (size_t i = 0; i < set->capacity; i++)
			if (set->slots[i] != 0)
				(void)put_key(slots, capacity, set->slots[i]);
		free(set->slots);
		*set = (struct key_set){.slots = slots, .count = set->count, .capacity = capacity};
	}

	const uint64_t parts[] = {stamp->inode, stamp->size, (uint64_t)stamp->mtime_ns};
	const uint64_t key = hash_of(parts, sizeof(parts)).low;
	const bool added = put_key(set->slots, set->capacity, MAX_OF(key, (uint64_t)1));

	set->count += added;
	return added;
}

static struct usage_total total_of(struct counting *c, const struct listing_entry *entry)
{
	if (entry->stamp.type == STAMP_FOLDER)
		return (struct usage_total){.folders = 1};
	if (!is_first_name(&c->files, &entry->stamp))
		return (struct usage_total){0};
	return (struct usage_total){.bytes = entry->stamp.size, .files = 1};
}

/* Takes `path` over. The first `len` bytes of `key` are its path in the tree. */
static size_t add_folder(
	struct counting *c, char *path, unsigned depth, const char *key, size_t len)
{
	const size_t index = c->usage->rows.count;

	*ARRAY_PUSH(&c->usage->rows) =
		(struct usage_row){.path = path, .depth = depth, .folder = true};
	map_put(&c->rows, arena_copy(&c->keys, key, len), len, index);
	return index;
}

/* The length of the part of the path that is one name longer. */
static size_t next_len(const char *path, size_t len)
{
	return len + (len > 0) + strcspn(path + len + (len > 0), "/");
}

static void visit(void *context, const struct listing_entry *entry)
{
	struct counting *c = context;
	struct usage *usage = c->usage;
	const char *path = entry->path;
	size_t len = 0, index = 0;

	usage->progress(usage->context, ++c->entries);
	if (entry->fault != FAULT_NONE) {
		if (usage->unreadable++ == 0)
			(void)tree_error(
				c->tree, entry->fault, "read", path, &usage->first_unreadable);
		return;
	}
	for (; !map_get(&c->rows, path, len, &index); len = next_len(path, len))
		if (path[len] == '\0')
			return;

	const struct usage_total more = total_of(c, entry);
	for (unsigned depth = 1;; depth++) {
		struct usage_row *row = &usage->rows.items[index];

		row->total.bytes += more.bytes;
		row->total.files += more.files;
		row->total.folders += more.folders;
		if (depth > usage->depth || path[len] == '\0')
			return;

		const size_t start = len + (len > 0);
		len = next_len(path, len);
		if (path[len] == '\0' && entry->stamp.type != STAMP_FOLDER)
			return;
		if (!map_get(&c->rows, path, len, &index)) {
			char *name = xstrndup(path + start, len - start);

			index = add_folder(c, path_join(row->path, name), depth, path, len);
			free(name);
		}
	}
}

static void add_to_scan(struct counting *c, const char *typed, const char *in_tree)
{
	const size_t index = add_folder(c, xstrdup(typed), 0, in_tree, strlen(in_tree));

	c->usage->rows.items[index].total.folders = 1;
	strlist_add(&c->folders, in_tree);
}

static bool scan(struct counting *c, const struct location *root, struct error *err)
{
	const struct tree_scan wanted = {
		.folders = (const char *const *)c->folders.items, .folder_count = c->folders.count};

	return location_tree(root, &c->tree, err) && tree_scan(c->tree, &wanted, visit, c, err);
}

static bool check_found(
	const struct location *place, const struct listing_entry *entry, struct error *err)
{
	return (entry->stamp.type != STAMP_ABSENT && entry->stamp.type != STAMP_UNKNOWN) ||
		location_typed_error(place,
			entry->fault != FAULT_NONE ? entry->fault : FAULT_MISSING, "measure", err);
}

/* It is scanned before its type is known, which saves a round trip. */
static bool measure_plain(struct counting *c, const struct location *typed, struct error *err)
{
	struct async_stat itself = {0};

	add_to_scan(c, typed->path, "");

	bool ok = async_stat_send_for(&itself, typed, LOCATION_LINKS_FOLLOWED, err) &&
		(scan(c, typed, err) || err->fault == FAULT_NOT_FOLDER);
	ok = async_stat_wait(&itself, ok, err) && check_found(typed, itself.found.items, err);
	if (ok && itself.found.items[0].stamp.type != STAMP_FOLDER) {
		c->usage->rows.items[0].folder = false;
		c->usage->rows.items[0].total = total_of(c, itself.found.items);
		c->usage->unreadable = 0;
	}
	async_stat_free(&itself);
	return ok;
}

/* Resolves the folders, so that one scan can take them all. */
static bool measure_folders(struct counting *c, struct remote *remote, struct tree_place *places,
	size_t count, struct error *err)
{
	struct tree *home = NULL;
	bool ok = location_tree(&(struct location){remote, ""}, &home, err) &&
		tree_locate(home, places, count, err);

	for (size_t i = 0; i < count; i++) {
		const char *resolved = places[i].resolved;

		if (ok && (resolved == NULL || resolved[0] != '/' || !path_is_safe(resolved + 1)))
			ok = location_error(&(struct location){remote, places[i].path},
				places[i].fault != FAULT_NONE ? places[i].fault : FAULT_TOO_LONG,
				"measure", err);
		else if (ok && !map_get(&c->rows, resolved + 1, strlen(resolved + 1), NULL))
			add_to_scan(c, places[i].path, resolved + 1);
		free(places[i].resolved);
	}
	tree_free(home);
	return ok && scan(c, &(struct location){remote, "/"}, err);
}

/* A match that lies inside another is counted there. */
static bool measure_matches(struct counting *c, const struct location *pattern, struct error *err)
{
	struct listing found = {0};
	bool ok = wildcards_match(pattern, LOCATION_LINKS_KEPT, &found, err) &&
		(found.count > 0 || location_typed_error(pattern, FAULT_MISSING, "measure", err));
	struct tree_place *places = xcalloc(found.count, sizeof(*places));
	size_t count = 0;

	listing_sort(&found);
	for (size_t i = 0; ok && i < found.count; i++) {
		const struct listing_entry *entry = &found.items[i];

		ok = check_found(&(struct location){pattern->remote, entry->path}, entry, err);
		if (count > 0 && path_below(entry->path, places[count - 1].path) != NULL)
			continue;
		if (entry->stamp.type == STAMP_FOLDER)
			places[count++].path = entry->path;
		else
			*ARRAY_PUSH(&c->usage->rows) = (struct usage_row){
				.path = xstrdup(entry->path), .total = total_of(c, entry)};
	}
	ok = ok && (count == 0 || measure_folders(c, pattern->remote, places, count, err));
	free(places);
	listing_free(&found);
	return ok;
}

static int compare_rows(const void *left, const void *right)
{
	const struct usage_row *a = left, *b = right;

	if (a->total.bytes != b->total.bytes)
		return a->total.bytes < b->total.bytes ? -1 : 1;
	return a->depth != b->depth ? (int)b->depth - (int)a->depth
				    : path_compare(a->path, b->path);
}

bool usage_measure(struct usage *usage, const struct location *typed, struct error *err)
{
	struct counting c = {.usage = usage};
	const bool ok = tree_is_glob(typed->path) ? measure_matches(&c, typed, err)
						  : measure_plain(&c, typed, err);

	array_sort(usage->rows.items, usage->rows.count, sizeof(struct usage_row), compare_rows);
	tree_free(c.tree);
	strlist_free(&c.folders);
	map_free(&c.rows);
	arena_free(&c.keys);
	free(c.files.slots);
	return ok;
}

void usage_free(struct usage *usage)
{
	for (size_t i = 0; i < usage->rows.count; i++)
		free(usage->rows.items[i].path);
	free(usage->rows.items);
	*usage = (struct usage){0};
}
