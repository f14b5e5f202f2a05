/* A window on a file of any size. Whoever owns it fetches the ranges that it asks for. */
#pragma once

#include "ccsync/base/buf.h"

struct viewer {
	struct buf window;
	uint64_t start; /* of the window in the file */
	uint64_t size;  /* of the file, as last seen */
	uint64_t top;   /* where the first line on the screen starts */
	size_t column;  /* how many are scrolled away to the left */
	bool loaded;
	bool at_end;    /* `top` keeps the last lines in view */
	bool following; /* the end is read again and again */
};

struct viewer_range {
	uint64_t offset, length;
};

/* The range that suits the position. True if the window will not do without it. */
bool viewer_wants(const struct viewer *viewer, struct viewer_range *range);
/* Takes over `data`, which was read at `offset` of a file that now has `size` bytes. */
void viewer_load(struct viewer *viewer, uint64_t offset, struct buf *data, uint64_t size);
void viewer_free(struct viewer *viewer);

/* Stops where the last line is at the foot of a screen of `height` lines. */
void viewer_move(struct viewer *viewer, long lines, size_t height);
void viewer_to_start(struct viewer *viewer);

/*
 * The line at `*offset` as a terminal would leave it, with tabs spread and other controls escaped,
 * and moves `*offset` past it. NULL outside the window. The caller frees it.
 */
char *viewer_line(const struct viewer *viewer, uint64_t *offset);
