/* Passes on what has been added to the copies of logs since the last call. */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/base/strlist.h"

/* Once there are several files, `name` is given with the first text after a switch; else NULL. */
typedef void log_tail_listener(void *context, const char *name, const void *bytes, size_t n);

/* Start it with `listener` and `context` alone set. */
struct log_tail {
	log_tail_listener *listener;
	void *context;
	struct {
		struct log_tail_file *items;
		size_t count, capacity;
	} files;
	struct map by_path;
	size_t last; /* the number of the file that last had text, from 1 */
};

/* A file that has been replaced is read from its start. */
void log_tail_read(struct log_tail *tail, const struct strlist *paths);
void log_tail_free(struct log_tail *tail);
