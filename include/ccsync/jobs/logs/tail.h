/* Shows what has been added to local files since they were last shown. */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/base/strlist.h"

/* Start it with `show` alone set. */
struct tail {
	void (*show)(const void *bytes, size_t n);
	struct {
		struct tail_file *items;
		size_t count, capacity;
	} files;
	struct map by_path;
	size_t last; /* the number of the file that was shown last, from 1 */
};

/* A file that has been replaced is shown from its start. With several, a note names each. */
void tail_show(struct tail *tail, const struct strlist *paths);
void tail_free(struct tail *tail);
