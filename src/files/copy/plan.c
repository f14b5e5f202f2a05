/* scp's rules for types and modes, and ours for .git and .ccsync. */
#include "files/copy/plan.h"

#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/transfer/two_way.h"

/* Below this size a file costs its round trips, not its bytes. */
enum { SMALL_FILE_BYTES = 64 * 1024 };
#define CLOCK_SLACK_NS (2 * NS_PER_SECOND)

static int compare_items(const void *left, const void *right)
{
	const struct copy_item *a = left, *b = right;

	return path_compare(a->to, b->to);
}

void copy_items_sort(struct copy_items *items)
{
	size_t kept = 0;

	array_sort(items->items, items->count, sizeof(struct copy_item), compare_items);
	for (size_t i = 0; i < items->count; i++) {
		struct copy_item *earlier = kept > 0 ? &items->items[kept - 1] : NULL;

		if (earlier == NULL || strcmp(earlier->to, items->items[i].to) != 0)
			items->items[kept++] = items->items[i];
		else if (items->items[i].fault != FAULT_NONE)
			earlier->fault = items->items[i].fault;
	}
	items->count = kept;
}

static bool is_read_only(const struct stamp *stamp)
{
	return (stamp->mode & 0222) == 0;
}

/* SFTP would not show an edit within the same second, which only a download can rule out. */
bool copy_stays_on_host(const struct stamp *source, const struct copy_policy *policy)
{
	return policy->source_folder != NULL && !(source->coarse && source->racy);
}

bool copy_worth_comparing(const struct copy_item *item, const struct copy_policy *policy)
{
	if (item->source.type != STAMP_FILE || item->target.type != STAMP_FILE ||
		item->source.size != item->target.size)
		return false;
	if (policy->hash_in_place || item->source.size <= SMALL_FILE_BYTES)
		return true;
	/* These may not be replaced, so only a comparison can clear them. */
	if (is_read_only(&item->target) || path_is_private(item->to))
		return true;
	/* The host copies for less than a download costs, but the two may be one file. */
	if (copy_stays_on_host(&item->source, policy))
		return stamp_matches(&item->source, &item->target);
	/* Comparing costs as much as copying here. The times choose the cheaper bet, no more. */
	return item->target.mtime_ns >= item->source.mtime_ns - CLOCK_SLACK_NS;
}

/* Why `item` cannot take the target's place. scp writes in place, and so meets the same faults. */
static enum fault obstacle(const struct copy_item *item)
{
	const struct stamp *target = &item->target;

	if (item->target_fault != FAULT_NONE)
		return item->target_fault;
	if (target->type == STAMP_ABSENT)
		return FAULT_NONE;
	if (item->source.type == STAMP_FOLDER)
		return target->type == STAMP_FOLDER ? FAULT_NONE : FAULT_NOT_FOLDER;
	if (target->type != STAMP_FILE)
		return FAULT_NOT_FILE;
	return is_read_only(target) && !item->same ? FAULT_DENIED : FAULT_NONE;
}

static enum copy_verdict verdict_for(struct copy_item *item)
{
	const enum stamp_type type = item->source.type;

	if (type == STAMP_SPECIAL && !item->top)
		return COPY_SPECIAL;
	if (item->fault == FAULT_NONE && type != STAMP_FILE && type != STAMP_FOLDER)
		item->fault = type == STAMP_SPECIAL ? FAULT_NOT_FILE : FAULT_MISSING;
	if (item->fault != FAULT_NONE)
		return COPY_UNREADABLE;
	item->fault = obstacle(item);
	if (item->fault != FAULT_NONE)
		return COPY_UNWRITABLE;
	return item->same || item->target.type == STAMP_FOLDER ? COPY_PRESENT : COPY_WRITE;
}

static void add_changes(
	const struct copy_item *item, const struct copy_policy *policy, struct changes *changes)
{
	const struct listing_entry source = {
		.path = item->from, .stamp = item->source, .atime = item->atime};
	const struct listing_entry target = {
		.path = item->to, .stamp = item->target, .hash = item->target_hash};
	const struct two_way_rules rules = {
		.mode_rule =
			policy->preserve && !item->implied ? CHANGE_MODE_EXACT : CHANGE_MODE_KEEP,
		.file_mode_mask = 0777,
		.file_mode_added = policy->download && !policy->preserve ? S_IWUSR : 0,
	};

	two_way_plan(&source, &target, item->same, &rules, changes);
}

/* The topmost folders above the item at hand that are of each kind, or NULL. */
struct ancestors {
	struct copy_item *decided; /* its verdict covers all below it */
	struct copy_item *created; /* this copy makes it */
	struct copy_item *guarded; /* nothing in it may change */
};

static void leave_unless_above(struct copy_item **ancestor, const struct copy_item *item)
{
	if (*ancestor != NULL && path_below(item->to, (*ancestor)->to) == NULL)
		*ancestor = NULL;
}

/*
 * A .git obeys its own hooks and settings, so one from a host may only arrive inside a folder that
 * this copy makes.
 */
static bool needs_guard(const struct copy_item *item, const struct ancestors *above)
{
	if (item->leads_to_private)
		return true;
	if (!path_is_private(path_name(item->to)))
		return false;
	return above->created == NULL || above->created == item;
}

static enum copy_verdict download_verdict_for(struct copy_item *item, struct ancestors *above)
{
	if (strcasecmp(path_name(item->to), TREE_STATE) == 0)
		return item->top ? COPY_GUARDED : COPY_STATE;
	if (above->created == NULL && (item->resumed || item->target.type == STAMP_ABSENT))
		above->created = item;
	if (above->guarded == NULL && needs_guard(item, above))
		above->guarded = item;

	const enum copy_verdict verdict = verdict_for(item);
	if (above->guarded == NULL || (verdict != COPY_WRITE && verdict != COPY_UNWRITABLE))
		return verdict;
	above->guarded->verdict = COPY_GUARDED;
	above->decided = above->guarded;
	return above->guarded == item ? COPY_GUARDED : COPY_WITH_PARENT;
}

void copy_plan(struct copy_items *items, const struct copy_policy *policy, struct changes *changes)
{
	struct ancestors above = {0};

	for (size_t i = 0; i < items->count; i++) {
		struct copy_item *item = &items->items[i];

		leave_unless_above(&above.decided, item);
		leave_unless_above(&above.created, item);
		leave_unless_above(&above.guarded, item);
		if (above.decided != NULL) {
			item->verdict = COPY_WITH_PARENT;
			continue;
		}
		item->verdict =
			policy->download ? download_verdict_for(item, &above) : verdict_for(item);
		if (item->verdict != COPY_WRITE && item->verdict != COPY_PRESENT) {
			if (above.decided == NULL)
				above.decided = item;
		} else if (above.guarded == NULL) {
			add_changes(item, policy, changes);
		}
	}
}
