/* Filling in the report of a push or pull. */
#pragma once

#include "ccsync/sync/sync.h"

/* Copies the item's strings. */
void sync_report_add(struct sync_report *report, struct sync_item item);
/* The same in two steps, so that the paths can be copied once there is memory to spare. */
void sync_report_add_borrowed(struct sync_report *report, struct sync_item item);
void sync_report_own_paths(struct sync_report *report, size_t first);
/* Adds "cannot VERB PATH" as a failure. */
void sync_report_fault(struct sync_report *report, const struct tree *tree, enum fault fault,
	const char *verb, const char *path);
/* Keeps what was done, and drops what the next round will find again. */
void sync_report_start_round(struct sync_report *report);
/* Sorts and counts. */
void sync_report_finish(struct sync_report *report);
/* The items from `first` on were planned, and not carried out. */
void sync_report_mark_waiting(struct sync_report *report, size_t first);
