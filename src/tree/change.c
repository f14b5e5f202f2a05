/* Ordering and naming changes. */
#include "ccsync/tree/change.h"

#include "ccsync/base/path.h"

bool change_is_children_first(enum change_kind kind)
{
	return kind == CHANGE_CLEAR || kind == CHANGE_RMDIR || kind == CHANGE_ATTRS;
}

bool change_keeps_previous(const struct change *change)
{
	return !change->trash && change->kind >= CHANGE_COPY && change->kind <= CHANGE_FILE &&
		(change->expect.type == STAMP_FILE || change->expect.type == STAMP_LINK);
}

bool change_has_source(const struct change *change)
{
	return change->kind == CHANGE_COPY || change->kind == CHANGE_MOVE ||
		change->kind == CHANGE_HARD_LINK;
}

bool change_copies_from_outside(const struct change *change)
{
	return change->kind == CHANGE_COPY && change->from[0] == '/';
}

bool change_may_link(const struct change *change, const struct stamp *found)
{
	return stamp_same_content(&change->from_expect, found) &&
		change->from_expect.mode == found->mode;
}

void change_add_linked(struct change *change, const char *name, const struct stamp *stamp)
{
	struct buf file = {0};

	buf_text(&file, name);
	buf_u64(&file, stamp->size);
	buf_u64(&file, (uint64_t)stamp->mtime_ns);
	buf_u32(&file, stamp->mode);
	change->hash.low += hash_of(file.data, file.len).low;
	change->size++;
	buf_free(&file);
}

size_t changes_count_same_kind(const struct change *changes, size_t count)
{
	size_t same = 1;

	while (same < count && changes[same].kind == changes[0].kind)
		same++;
	return same;
}

int changes_compare(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (change_is_children_first(a->kind))
		return path_compare(b->path, a->path);
	return path_compare(a->path, b->path);
}

void changes_sort(struct changes *changes)
{
	array_sort(changes->items, changes->count, sizeof(struct change), changes_compare);
}

bool change_sets_mode(const struct change *change)
{
	return change->mode_rule != CHANGE_MODE_KEEP || change->mode_changed != 0;
}

const char *change_verb(enum change_kind kind)
{
	static const char *const verbs[CHANGE_KIND_COUNT] = {[CHANGE_REMOVE] = "remove",
		[CHANGE_CLEAR] = "remove",
		[CHANGE_MKDIR] = "create",
		[CHANGE_COPY] = "write",
		[CHANGE_MOVE] = "move to",
		[CHANGE_LINK] = "create",
		[CHANGE_HARD_LINK] = "create",
		[CHANGE_LINK_FILES] = "fill",
		[CHANGE_FILE] = "write",
		[CHANGE_RMDIR] = "remove",
		[CHANGE_ATTRS] = "change"};

	return verbs[kind];
}
