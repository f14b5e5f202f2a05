/* Matches files by name, size and mtime, since reading one on scratch would change its atime. */
#include "ccsync/storage/scratch_copies.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/local.h"

enum { SEARCH_LIMIT = 2000000 };

/* A rescued copy has the key of its original. */
static uint64_t key_of(const struct listing_entry *entry)
{
	const char *whole = path_name(entry->path);
	const char *name = whole +
		(text_starts_with(whole, SCRATCH_COPIES_PREFIX) ? strlen(SCRATCH_COPIES_PREFIX)
								: 0);
	const uint64_t parts[] = {hash_of(name, strlen(name)).low, entry->stamp.size,
		(uint64_t)(entry->stamp.mtime_ns / NS_PER_SECOND)};

	return hash_of(parts, sizeof(parts)).low;
}

bool scratch_copies_open(struct scratch_copies *copies, struct error *err)
{
	const struct storage_context *storage = copies->storage;
	const struct destination *destination = storage->destination;

	if (destination->path[0] == '\0')
		return true;
	if (!scratch_links_load(&copies->links, storage->project->root, destination, err))
		return false;
	if (copies->destination->area != LAYOUT_SCRATCH && copies->links.folders.count == 0)
		return true;

	char *file = xasprintf(
		"%s/" TREE_STATE "/remotes/%s/record", storage->project->root, destination->name);
	char *address = destination_address(destination);
	const bool ok = record_load(&copies->record, file, address, err);

	free(address);
	free(file);
	return ok;
}

const char *scratch_copies_project_path(const struct scratch_copies *copies, const char *resolved)
{
	const struct scratch_links *links = &copies->links;

	for (size_t i = 0; i < links->places.count; i++)
		if (path_below(resolved, links->places.items[i]) != NULL)
			return resolved + strlen(links->places.items[i]) -
				strlen(links->folders.items[i]);
	return copies->storage->destination->path[0] != '\0'
		? path_below(resolved, copies->destination->probe.resolved)
		: NULL;
}

/* True if the file is as it was last synced, and the project still has it. */
static bool is_synced(
	const struct scratch_copies *copies, const char *resolved, const struct stamp *stamp)
{
	const char *path = scratch_copies_project_path(copies, resolved);
	const struct record_row *row = path != NULL ? record_find(&copies->record, path) : NULL;

	if (row == NULL || row->base.type != STAMP_FILE || !row->seen[SIDE_REMOTE].hashed ||
		!hash_equal(row->seen[SIDE_REMOTE].hash, row->base.hash) ||
		!stamp_matches(&row->seen[SIDE_REMOTE].stamp, stamp))
		return false;

	char *local = path_join(copies->storage->project->root, path);
	struct stat st;
	const bool present = lstat(local, &st) == 0 && S_ISREG(st.st_mode);

	free(local);
	/* A result that came from there is matched like any other file, by its size and mtime. */
	return present && !record_row_made_by(row, SIDE_REMOTE);
}

/* What ccsync keeps in a destination needs no copy. */
static bool is_trash(const char *path)
{
	return strstr(path, "/" TREE_STATE "/") != NULL;
}

void scratch_copies_add(struct scratch_copies *copies, const char *resolved,
	const struct listing_entry *entry, uint32_t row)
{
	if (!is_trash(resolved) && !is_synced(copies, resolved, &entry->stamp))
		*ARRAY_PUSH(&copies->files) = (struct scratch_copies_file){
			.key = key_of(entry), .size = entry->stamp.size, .row = row};
}

static int compare_files(const void *left, const void *right)
{
	const struct scratch_copies_file *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

static void visit(void *context, const struct listing_entry *entry)
{
	struct scratch_copies *copies = context;
	const struct scratch_copies_file wanted = {.key = key_of(entry)};
	struct scratch_copies_file *first = copies->files.items,
				   *last = first + copies->files.count - 1;
	struct scratch_copies_file *found =
		bsearch(&wanted, first, copies->files.count, sizeof(wanted), compare_files);

	copies->progress(copies->context);
	/* Parallel runs write files with the same key; a copy then counts for none of them. */
	if (found != NULL && entry->stamp.type == STAMP_FILE &&
		(found == first || found[-1].key != wanted.key) &&
		(found == last || found[1].key != wanted.key))
		found->has_copy = true;
}

static bool search_tree(struct scratch_copies *copies, struct tree *tree, struct error *err)
{
	static const char *const everything[] = {""};
	const struct tree_scan scan = {.folders = everything,
		.folder_count = 1,
		.limit = SEARCH_LIMIT,
		.skip_private = true};
	const bool ok = tree_scan(tree, &scan, visit, copies, err);

	tree_free(tree);
	return ok;
}

bool scratch_copies_destination_is_safe(const struct scratch_copies *copies)
{
	return copies->storage->destination->path[0] != '\0' && copies->destination->probe.exists &&
		copies->destination->area != LAYOUT_SCRATCH;
}

bool scratch_copies_search(struct scratch_copies *copies, struct error *err)
{
	const struct storage_context *storage = copies->storage;
	struct tree *tree = NULL;

	array_sort(copies->files.items, copies->files.count, sizeof(*copies->files.items),
		compare_files);
	if (storage->project->root != NULL &&
		!search_tree(copies, local_tree_new(storage->project->root), err))
		return false;
	return !scratch_copies_destination_is_safe(copies) ||
		(remote_tree(storage->remote, storage->destination->path, &tree, err) &&
			search_tree(copies, tree, err));
}

void scratch_copies_free(struct scratch_copies *copies)
{
	scratch_links_free(&copies->links);
	record_free(&copies->record);
	free(copies->files.items);
}
