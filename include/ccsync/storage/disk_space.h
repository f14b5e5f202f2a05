/* Whether what is to be written fits on the disk and in the quota. */
#pragma once

#include "ccsync/storage/path_info.h"

/* Refuses to add more below `path` than there is room for. A little costs no round trip. */
bool disk_space_check(const struct storage_context *storage, const char *path, uint64_t bytes,
	uint64_t files, struct error *err);
/* The same for a path that was looked at a moment ago, which saves a round trip. */
bool disk_space_check_at(const struct storage_context *storage, const struct path_info *info,
	uint64_t bytes, uint64_t files, struct error *err);

/*
 * After a write to `path` (absolute, or relative to the home folder) failed with a fault_is_full
 * fault: sets `err` to which limit was hit, with figures and the next step. Returns false.
 */
bool disk_space_explain_full(const struct storage_context *storage, const char *path,
	enum fault fault, struct error *err);
