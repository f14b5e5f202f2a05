/*
 * The two-way planner: the changes that make a target like its source, with no record of the past.
 * It serves cp, restore and a move across disks, which each pair up their own listings.
 */
#pragma once

#include "ccsync/tree/tree.h"

struct two_way_rules {
	bool one_tree; /* files are copied within the target's tree, and the sources have hashes */
	bool trash;    /* what is replaced goes to the trash */
	/* With CHANGE_MODE_EXACT, times are kept too, and what is there already is corrected. */
	enum change_mode_rule mode_rule;
	uint16_t file_mode_mask, file_mode_added;
	bool private_folders; /* with CHANGE_MODE_EXACT: only its owner may enter a folder being
				 filled */
};

/*
 * Adds the changes for one path, which borrow the entries' strings. `source` is a file, link or
 * folder; `same` says that both are files with equal content. A target that no rename can replace
 * is removed first. For a file or link that is written, that change is the last one added.
 */
void two_way_plan(const struct listing_entry *source, const struct listing_entry *target, bool same,
	const struct two_way_rules *rules, struct changes *changes);
