/* A move between two disks of one machine, such as scratch and a group's folder. */
#pragma once

#include "ccsync/tree/tree.h"

/* Copies `from` to `to`, and then removes each original that has not changed. */
bool move_across_disks(
	struct tree *tree, const char *from, const struct listing_entry *to, struct error *err);
