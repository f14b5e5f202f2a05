/* Telling what jobs wrote in a snapshot from its code, and clearing old code away. */
#pragma once

#include "ccsync/jobs/cluster.h"

enum { CLEAR_AFTER_DAYS = 30 };

/*
 * `tree` is at a snapshot's top. Gives, sorted, each file, link and folder that ccsync did not put
 * there or that has changed since. One round trip, which follows no link.
 */
bool clear_list_written(const struct cluster *cluster, struct tree *tree, struct listing *written,
	struct error *err);

/*
 * Removes the unchanged code of snapshots whose last job is old enough, and all of those that were
 * never finished. It asks the cluster only if one may be due. A failure is a warning.
 */
void clear_if_due(struct cluster *cluster);

/* Erases a snapshot in which no job has run. If that fails, a later clear_if_due does it. */
void clear_unused(const struct cluster *cluster, const char *folder);
