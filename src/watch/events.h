/* The kernel's notices of changes below a folder. Only Linux has them. */
#pragma once

#include "ccsync/base/strlist.h"

enum events_kind {
	EVENTS_CHANGED, /* the path was saved, made, moved or removed */
	EVENTS_WRITING, /* a file is being written */
	EVENTS_LOST,    /* anything may have changed; the path is "" */
};

typedef void events_visitor(void *context, enum events_kind kind, const char *path, bool is_folder);

struct events;

/* NULL if there are none to be had. The calls below accept that. */
struct events *events_open(const char *root);
void events_free(struct events *events);

/* False if changes can go unreported: on a disk that another system shares, or past a limit. */
bool events_are_complete(const struct events *events);

/*
 * Within the paths of `region`, watches `folders` and no others. A change to one of the absolute
 * `files` gives EVENTS_LOST. Returns true if a folder is new, and so may have changed unseen.
 */
bool events_watch(struct events *events, const struct strlist *region,
	const struct strlist *folders, const struct strlist *files);

/* Waits for events, for ever if `seconds` is infinite, and reports those that have come. */
void events_wait(struct events *events, double seconds, events_visitor *visit, void *context);
