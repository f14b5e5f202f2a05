/*
 * Where a replaced file is kept for a short time. All runs of a checkout share one folder, which
 * mirrors the project, so keeping a version costs one hard link. Its name says the rest.
 */
#pragma once

#include "ccsync/tree/tree.h"

struct previous_version_name {
	size_t path_len;    /* how much of the text is the project's path */
	int64_t run_us;     /* when the run began, in microseconds by the laptop's clock */
	int64_t time;       /* when it was replaced, in seconds by its tree's clock */
	uint64_t next_size; /* of what replaced it */
};

/* The `previous` of a tree_apply for a run that begins now. The caller frees it. */
char *previous_version_new_run(const char *checkout);
/* Where the version goes that `change` replaces at `time`. The caller frees it. */
char *previous_version_path(const char *previous, const struct change *change, int64_t time);
/* Reads a path below a checkout's folder. False if it is no version's. */
bool previous_version_parse(const char *text, struct previous_version_name *name);

/* True if a file of `next_size` bytes may be a damaged form of one of `size`. */
static inline bool previous_version_is_much_smaller(uint64_t next_size, uint64_t size)
{
	return next_size < size - size / 2;
}

/* True if a version of `size` bytes that cannot be linked is copied, and not dropped. */
bool previous_version_is_worth_copying(const struct change *change, uint64_t size);
