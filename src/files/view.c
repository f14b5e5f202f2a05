/* Listing a folder and reading part of a file, through links. */
#include "ccsync/files/view.h"

#include "ccsync/files/list.h"
#include "ccsync/tree/query.h"

bool view_list(const struct location *folder, struct listing *entries, struct error *err)
{
	struct listing links = {0};
	struct tree *tree = NULL;

	if (!list_entries(folder, entries, err))
		return false;
	for (size_t i = 0; i < entries->count; i++)
		if (entries->items[i].stamp.type == STAMP_LINK)
			listing_add_path(&links, entries->items[i].path);

	bool ok = location_tree(folder, &tree, err);
	if (ok) {
		tree->follow_all = true;
		ok = tree_stat(tree, &links, err);
	}
	for (size_t i = 0; ok && i < links.count; i++)
		if (links.items[i].followed)
			listing_find(entries, links.items[i].path)->stamp = links.items[i].stamp;
	tree_free(tree);
	listing_free(&links);
	return ok;
}

bool view_read(const struct location *file, uint64_t offset, uint64_t length, struct buf *data,
	uint64_t *size, struct error *err)
{
	struct location_parts at = location_split_at_parent(file->path);
	struct tree_reading reading = {.path = at.path, .offset = offset, .length = length};
	struct tree *tree = NULL;
	bool ok = location_tree(&(struct location){file->remote, at.root}, &tree, err);

	if (ok) {
		tree->follow_all = true;
		ok = tree_read(tree, &reading, 1, err) &&
			(reading.fault == FAULT_NONE ||
				tree_error(tree, reading.fault, "read", at.path, err));
	}
	buf_free(data);
	*data = reading.data;
	*size = reading.stamp.size;
	tree_free(tree);
	location_parts_free(&at);
	return ok;
}
