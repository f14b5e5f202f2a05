/* Whatever cannot be examined counts as not met, and the client then asks in the ordinary way. */
#include "tree/helper/condition.h"

#include <stdlib.h>
#include <string.h>

#include "tree/helper/codec.h"

void condition_write(struct buf *b, const struct tree_condition *condition)
{
	buf_text(b, condition->resolved);
	for (size_t i = 0; i < condition->entries.count; i++) {
		const struct listing_entry *entry = &condition->entries.items[i];

		buf_text(b, entry->path);
		stamp_write(b, &entry->stamp);
		hash_write(b, entry->hash);
	}
}

bool condition_read(struct reader *r, struct tree_condition *condition)
{
	const char *resolved = "";

	if (r->left > 0 && !reader_text(r, &resolved))
		return false;
	if (resolved[0] != '\0')
		condition->resolved =
			arena_copy(&condition->entries.strings, resolved, strlen(resolved));
	while (r->left > 0) {
		struct listing_entry entry = {.hashed = true};

		if (!codec_read_path(r, &entry.path) || !stamp_read(r, &entry.stamp) ||
			!hash_read(r, &entry.hash))
			return false;
		(void)listing_add(&condition->entries, &entry);
	}
	return true;
}

static bool is_as_stated(const struct listing_entry *stated, const struct listing_entry *found)
{
	const enum stamp_type type = stated->stamp.type;

	return found->stamp.type == type &&
		(type == STAMP_ABSENT ||
			(found->hashed && hash_equal(found->hash, stated->hash))) &&
		(type != STAMP_FILE || found->stamp.mode == stated->stamp.mode);
}

static bool is_resolved(const char *path)
{
	char *resolved = realpath(path, NULL);
	const bool same = resolved != NULL && strcmp(resolved, path) == 0;

	free(resolved);
	return same;
}

bool condition_holds(struct tree *tree, const struct tree_condition *condition)
{
	struct listing found = {0};
	struct error ignored;

	for (size_t i = 0; i < condition->entries.count; i++)
		(void)listing_add(&found, &condition->entries.items[i]);

	bool holds = (condition->resolved == NULL || is_resolved(condition->resolved)) &&
		tree_stat(tree, &found, &ignored);
	for (size_t i = 0; holds && i < found.count; i++)
		holds = is_as_stated(&condition->entries.items[i], &found.items[i]);
	listing_free(&found);
	return holds;
}
