/* Paths that had events, and when to look at them. It reads no clock: times are in seconds. */
#pragma once

#include "ccsync/base/strlist.h"

enum pending_kind {
	PENDING_CHANGED, /* as soon as the save, or the burst that it is part of, is over */
	PENDING_WRITING, /* once it is closed, or has been left alone for a while */
	PENDING_RULES,   /* once an ignore file that is being saved is surely back in place */
};

struct pending_path {
	char *path;
	enum pending_kind kind;
	double first, last; /* events of this kind */
};

struct pending {
	struct pending_path *items;
	size_t count, capacity;
};

void pending_note(struct pending *pending, enum pending_kind kind, const char *path, double now);
/* When pending_take should next be called; INFINITY if nothing is pending. */
double pending_due(const struct pending *pending);
/* Moves the paths whose time has come into a region. */
void pending_take(struct pending *pending, double now, struct strlist *region);
void pending_free(struct pending *pending);
