/* Examining known paths: one request each, all in one round trip. */
#include "tree/sftp/stat.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/os/clock.h"
#include "tree/sftp/clock.h"
#include "tree/sftp/probe.h"

/* More paths than this follow as answers come in. */
enum { WINDOW = 16384 };

struct slot {
	struct sftp_job job;
	struct sftp_tree_stat answers;
	struct sftp_answer link;
	int64_t asked_ns;
	bool link_asked;
};

struct sftp_stat_pending {
	struct sftp_stat_pending *next;
	const struct listing *listing;
	struct slot *slots; /* a ring */
	size_t slot_count;
	size_t asked, links_checked; /* entries so far */
};

void sftp_stat_fill_entry(const struct sftp_tree *tree, struct listing_entry *entry,
	const struct sftp_answer *answer, int64_t asked_ns)
{
	*entry = (struct listing_entry){
		.path = entry->path,
		.stamp = sftp_answer_stamp(answer),
		.atime = answer->attrs.atime,
		.uid = answer->attrs.uid,
		.gid = answer->attrs.gid,
		.fault = sftp_answer_fault(answer),
	};
	entry->stamp.racy = sftp_clock_is_racy(tree->sftp, &entry->stamp, asked_ns);
}

void sftp_stat_fill_link(struct listing_entry *entry, struct sftp_answer *answer)
{
	if (answer->status == SFTP_OK) {
		entry->link = buf_string(&answer->bytes);
		entry->hash = hash_of(entry->link, answer->bytes.len);
		entry->hashed = true;
	} else if (answer->status == SFTP_MISSING) {
		entry->stamp = (struct stamp){.type = STAMP_ABSENT};
	} else {
		entry->stamp = (struct stamp){.type = STAMP_UNKNOWN};
		entry->fault = answer->status == SFTP_BAD_MESSAGE ? FAULT_UNSTABLE
								  : sftp_fault(answer->status);
	}
}

static struct slot *slot_of(const struct sftp_stat_pending *stats, size_t index)
{
	return &stats->slots[index % stats->slot_count];
}

static void ask_link(struct sftp_tree *tree, struct slot *slot, const char *path)
{
	slot->link_asked = true;
	sftp_tree_request(tree, &slot->job, &slot->link, SFTP_READLINK, path);
}

static bool is_lease(const char *path)
{
	return strcmp(path, TREE_LEASE) == 0 || strcmp(path, TREE_OWNER) == 0;
}

static void ask_next(struct sftp_tree *tree, struct sftp_stat_pending *stats)
{
	const struct listing_entry *entry = &stats->listing->items[stats->asked];
	struct slot *slot = slot_of(stats, stats->asked++);

	/* An apply that follows can then take the lease without looking first. */
	if (is_lease(entry->path))
		sftp_folders_check(tree, entry->path);
	slot->asked_ns = clock_wall_ns();
	slot->link_asked = false;
	sftp_tree_stat_request(tree, &slot->job, &slot->answers, entry->path);
	if (entry->stamp.type == STAMP_LINK || is_lease(entry->path))
		ask_link(tree, slot, entry->path);
}

bool sftp_stat_send(struct tree *base, struct listing *listing, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct sftp_stat_pending *stats = xcalloc(1, sizeof(*stats)), **last = &tree->stats;

	stats->listing = listing;
	stats->slot_count = MIN_OF(listing->count, WINDOW);
	stats->slots = xcalloc(stats->slot_count, sizeof(*stats->slots));
	while (*last != NULL)
		last = &(*last)->next;
	*last = stats;
	if (stats == tree->stats)
		sftp_folders_begin(tree);
	if (tree->sftp->facts.clock == SFTP_CLOCK_UNKNOWN)
		sftp_folders_check(tree, TREE_LEASE);
	while (stats->asked < stats->slot_count)
		ask_next(tree, stats);
	sftp_client_flush(tree->sftp);
	return sftp_client_check(tree->sftp, err);
}

static enum stamp_type type_in(const struct slot *slot)
{
	return sftp_answer_stamp(sftp_tree_stat_result(&slot->answers)).type;
}

/* Asks for the texts of all the links that were not expected, so that they share a round trip. */
static void request_link_texts(struct sftp_tree *tree, struct sftp_stat_pending *stats)
{
	for (; stats->links_checked < stats->asked; stats->links_checked++) {
		struct slot *slot = slot_of(stats, stats->links_checked);

		sftp_client_wait(tree->sftp, &slot->job);
		if (type_in(slot) == STAMP_LINK && !slot->link_asked)
			ask_link(tree, slot, stats->listing->items[stats->links_checked].path);
	}
}

static void fill(struct sftp_tree *tree, struct listing *listing, size_t index, struct slot *slot)
{
	struct listing_entry *past = &listing->items[index], now = {0};
	const struct sftp_answer *answer = sftp_tree_stat_result(&slot->answers);

	if (type_in(slot) == STAMP_FILE)
		sftp_probe_clock(tree);
	sftp_stat_fill_entry(tree, &now, answer, slot->asked_ns);
	now.followed = answer == &slot->answers.behind;
	if (now.stamp.type == STAMP_LINK)
		sftp_stat_fill_link(&now, &slot->link);
	if (now.stamp.type == STAMP_FOLDER)
		sftp_folders_saw(tree, past->path);
	if (listing_hash_is_current(past, &now.stamp)) {
		now.hash = past->hash;
		now.hashed = true;
	}
	listing_set(listing, past, &now);
}

static void drop_oldest(struct sftp_tree *tree)
{
	struct sftp_stat_pending *stats = tree->stats;

	for (size_t i = 0; i < stats->slot_count; i++) {
		sftp_client_wait(tree->sftp, &stats->slots[i].job);
		buf_free(&stats->slots[i].link.bytes);
	}
	tree->stats = stats->next;
	free(stats->slots);
	free(stats);
}

bool sftp_stat_wait(struct tree *base, struct listing *listing, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct sftp_stat_pending *stats = tree->stats;

	assert(stats != NULL && stats->listing == listing);
	for (size_t i = 0; i < listing->count && !tree->sftp->broken; i++) {
		struct slot *slot = slot_of(stats, i);

		if (i == stats->links_checked)
			request_link_texts(tree, stats);
		sftp_client_wait(tree->sftp, &slot->job);
		fill(tree, listing, i, slot);
		if (stats->asked < listing->count)
			ask_next(tree, stats);
	}
	drop_oldest(tree);
	return sftp_client_check(tree->sftp, err);
}

void sftp_stat_free_pending(struct sftp_tree *tree)
{
	while (tree->stats != NULL)
		drop_oldest(tree);
}
