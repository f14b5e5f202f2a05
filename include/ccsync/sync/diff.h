/* Differences as unified diffs, made by the system's `diff`. */
#pragma once

#include "ccsync/sync/sync.h"

/* Larger files are only said to differ. */
enum { DIFF_FILE_BYTES_MAX = 16 << 20 };

/* Gets each path that differs in content or place, with the text for it. */
typedef void diff_visitor(void *context, const char *path, const struct buf *text);

/* One version of a path. A file with neither `content` nor `file` is only said to differ. */
struct diff_side {
	const struct listing_entry *entry; /* STAMP_ABSENT if this version lacks the path */
	const char *where;                 /* "on the cluster" */
	const char *label;                 /* "cluster": the folder that the diff shows it in */
	const struct buf *content;
	const char *file; /* on this machine; only for the new side */
};

/* Appends the diff, or a line that says what each side is. */
bool diff_sides(const struct diff_side *old, const struct diff_side *new, struct buf *text,
	struct error *err);

/* A dry run's differences, from the cluster's side to the laptop's. */
bool diff_report(struct tree *here, struct tree *there, const struct sync_report *report,
	diff_visitor *visit, void *context, struct error *err);
