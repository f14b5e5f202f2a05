/* Learning which checkout pushed last, and what follows from it for the record. */
#include "sync/state/ownership.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/query.h"

/* A lease's text is this, which holds the version of the destination's state, and a checkout. */
#define LEASE_PREFIX "ccsync-1-"

struct ownership ownership_new(const char *checkout, const char *address)
{
	return (struct ownership){
		.lease = xasprintf(LEASE_PREFIX "%s", checkout), .address = address};
}

void ownership_free(struct ownership *ownership)
{
	free(ownership->lease);
}

/* They are neighbours in any listing, so the rest has to move only once. */
void ownership_add_paths(struct listing *listing)
{
	size_t at = 0;

	while (at < listing->count && path_compare(listing->items[at].path, TREE_LEASE) < 0)
		at++;
	(void)ARRAY_PUSH(listing);
	(void)ARRAY_PUSH(listing);
	memmove(&listing->items[at + 2], &listing->items[at],
		(listing->count - 2 - at) * sizeof(struct listing_entry));
	listing->items[at] = (struct listing_entry){.path = TREE_LEASE, .stamp.type = STAMP_LINK};
	listing->items[at + 1] =
		(struct listing_entry){.path = TREE_OWNER, .stamp.type = STAMP_LINK};
}

bool ownership_is_path(const char *path)
{
	return strcmp(path, TREE_LEASE) == 0 || strcmp(path, TREE_OWNER) == 0;
}

/* After another checkout's push, no base version can be relied on until the sides agree again. */
static void dispute(struct record *record, const struct listing_entry *link)
{
	char *token =
		xasprintf("%s %lld", link->link, (long long)(link->stamp.mtime_ns / NS_PER_SECOND));
	const struct hash push = hash_of(token, strlen(token));

	free(token);
	if (hash_equal(push, record->other_push))
		return;
	record->other_push = push;
	for (size_t i = 0; i < record->count; i++)
		record_row_update(
			&record->items[i], (struct record_event){.kind = RECORD_DISPUTED});
}

bool ownership_read(struct ownership *ownership, const struct listing *listing,
	struct record *record, struct error *err)
{
	const struct listing_entry *lease = listing_find(listing, TREE_LEASE),
				   *owner = listing_find(listing, TREE_OWNER);
	const struct listing_entry *const links[] = {lease, owner};

	ownership->ours = lease->stamp.type != STAMP_LINK && owner->stamp.type == STAMP_LINK;
	for (size_t i = 0; i < COUNT_OF(links); i++) {
		const char *text = links[i]->stamp.type == STAMP_LINK ? links[i]->link : NULL;

		if (text == NULL || strcmp(text, ownership->lease) == 0)
			continue;
		if (text_starts_with(text, "ccsync-") && !text_starts_with(text, LEASE_PREFIX))
			return error_set(err, ERROR_USAGE, "upgrade ccsync; nothing was changed",
				"a newer version of ccsync has pushed to %s", ownership->address);
		ownership->ours = false;
		ownership->other_checkout = true;
		dispute(record, links[i]);
		break;
	}
	return true;
}

void ownership_taken(const struct ownership *ownership, struct tree *remote, struct record *record)
{
	char *path = path_join(TREE_STATE, ownership->lease);
	struct change folder = {.kind = CHANGE_MKDIR, .path = path, .mode = 0777};
	struct error ignored;

	/* The owner link gets an empty folder to lead to, since a broken link upsets copy tools. */
	(void)tree_change(remote, &(struct changes){.items = &folder, .count = 1}, &ignored);
	free(path);
	/* Any other checkout's link is now a new push, even one of the same second. */
	record->other_push = (struct hash){0};
}
