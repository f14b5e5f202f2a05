/* The destination's lease and owner, which say what checkout is pushing or pushed last. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/sync/round.h"
#include "ccsync/tree/query.h"

static void insert_mark(struct listing *listing, const char *path)
{
	size_t at = 0;

	while (at < listing->count && path_compare(listing->items[at].path, path) < 0)
		at++;
	(void)ARRAY_PUSH(listing);
	memmove(&listing->items[at + 1], &listing->items[at],
		(listing->count - 1 - at) * sizeof(struct entry));
	listing->items[at] = (struct entry){path, .stamp.type = ENTRY_LINK};
}

void marks_add(struct listing *listing)
{
	insert_mark(listing, TREE_LEASE);
	insert_mark(listing, TREE_OWNER);
}

/* After another checkout's push, no base version can be relied on until the sides agree again. */
static void dispute(struct round *round, const struct entry *mark)
{
	char *token =
		xasprintf("%s %lld", mark->link, (long long)(mark->stamp.mtime_ns / NS_PER_SECOND));
	const struct hash rival = hash_of(token, strlen(token));

	free(token);
	round->report->other_checkout = true;
	if (hash_equal(rival, round->record.rival))
		return;
	round->record.rival = rival;
	for (size_t i = 0; i < round->record.count; i++)
		if (round->record.items[i].base.type != ENTRY_ABSENT)
			round->record.items[i].flags |= ROW_DISPUTED;
}

bool marks_learn(struct round *round, const struct entry *lease, const struct entry *owner,
	struct error *err)
{
	const struct entry *const marks[] = {lease, owner};

	round->owns = lease->stamp.type != ENTRY_LINK && owner->stamp.type == ENTRY_LINK;
	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		const char *text = marks[i]->stamp.type == ENTRY_LINK ? marks[i]->link : NULL;

		if (text == NULL || strcmp(text, round->lease) == 0)
			continue;
		if (text_starts_with(text, "ccsync-") && !text_starts_with(text, LEASE_PREFIX))
			return error_set(err, ERROR_USAGE, "upgrade ccsync; nothing was changed",
				"a newer version of ccsync has pushed to %s", round->pair->address);
		round->owns = false;
		dispute(round, marks[i]);
		break;
	}
	return true;
}

/* The owner is a link. With an empty folder to lead to, it upsets no copy of the destination. */
void marks_anchor(const struct round *round)
{
	char *path = path_join(TREE_STATE, round->lease);
	struct change folder = {CHANGE_MKDIR, path, .mode = 0777};
	struct error ignored;

	(void)tree_change(round->trees[SIDE_REMOTE], &(struct changes){&folder, 1}, &ignored);
	free(path);
}
