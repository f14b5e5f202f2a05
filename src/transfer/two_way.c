/* Turns a source's entry and its target's into changes. Nothing here touches a tree. */
#include "ccsync/transfer/two_way.h"

#include "ccsync/os/clock.h"

/* A new folder stays open to its owner until it has been filled. */
static void plan_folder(
	struct change attrs, const struct two_way_rules *rules, struct changes *changes)
{
	const bool made = attrs.expect.type == STAMP_ABSENT,
		   exact = rules->mode_rule == CHANGE_MODE_EXACT;

	if (made)
		*ARRAY_PUSH(changes) = (struct change){.kind = CHANGE_MKDIR,
			.path = attrs.path,
			.mode = rules->private_folders ? S_IRWXU : attrs.mode | S_IRWXU,
			.mode_rule = CHANGE_MODE_MASKED};
	attrs.expect = (struct stamp){.type = STAMP_FOLDER};
	attrs.mode_rule = exact ? CHANGE_MODE_EXACT : CHANGE_MODE_MASKED;
	if (exact || (made && (attrs.mode & S_IRWXU) != S_IRWXU))
		*ARRAY_PUSH(changes) = attrs;
}

void two_way_plan(const struct listing_entry *source, const struct listing_entry *target, bool same,
	const struct two_way_rules *rules, struct changes *changes)
{
	const bool folder = source->stamp.type == STAMP_FOLDER,
		   link = source->stamp.type == STAMP_LINK;
	const bool exact = rules->mode_rule == CHANGE_MODE_EXACT;
	struct change change = {
		.kind = CHANGE_ATTRS,
		.path = target->path,
		.expect = target->stamp,
		.mode = source->stamp.mode & (folder ? 01777 : rules->file_mode_mask),
		.mode_rule = rules->mode_rule,
		.time_rule = exact ? CHANGE_TIME_SOURCE : CHANGE_TIME_ARRIVAL,
		.mtime_ns = source->stamp.mtime_ns,
		.atime = source->atime,
	};

	if (target->stamp.type != STAMP_ABSENT && folder != (target->stamp.type == STAMP_FOLDER)) {
		*ARRAY_PUSH(changes) = (struct change){.kind = CHANGE_REMOVE,
			.path = target->path,
			.expect = target->stamp,
			.trash = rules->trash};
		change.expect = (struct stamp){0};
	}
	if (folder) {
		plan_folder(change, rules, changes);
	} else if (!same) {
		change.kind = link ? CHANGE_LINK : (rules->one_tree ? CHANGE_COPY : CHANGE_FILE);
		change.from = link ? source->link : source->path;
		change.from_expect = source->stamp;
		change.size = source->stamp.size;
		change.hash = source->hash;
		change.expect_hash = target->hash;
		change.mode |= rules->file_mode_added;
		change.trash = rules->trash;
		*ARRAY_PUSH(changes) = change;
	} else if (exact &&
		(change.mode != target->stamp.mode ||
			change.mtime_ns / NS_PER_SECOND !=
				target->stamp.mtime_ns / NS_PER_SECOND)) {
		*ARRAY_PUSH(changes) = change;
	}
}
