/* A dry run's differences as unified diffs, from the cluster's side to the laptop's. */
#pragma once

#include "ccsync/sync/sync.h"

/* Larger files are only said to differ. */
enum { DIFF_FILE_BYTES_MAX = 16 << 20 };

/* Gets each item that differs in content or place, with the text for it. */
typedef void diff_visitor(void *context, const struct sync_item *item, const struct buf *text);

/* Runs the system's `diff`. */
bool diff_report(struct tree *here, struct tree *there, const struct sync_report *report,
	diff_visitor *visit, void *context, struct error *err);
