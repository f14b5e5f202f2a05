/* Which files on scratch have a copy in the project, here or at a destination off scratch. */
#pragma once

#include "ccsync/storage/path_info.h"
#include "ccsync/storage/scratch_links.h"
#include "ccsync/sync/state/record.h"

/* What the name of a rescued copy starts with. */
#define SCRATCH_COPIES_PREFIX "rescued-"

struct scratch_copies_file {
	uint64_t key; /* a hash of its name, size and mtime */
	uint64_t size;
	uint32_t row; /* the caller's */
	bool has_copy;
};

struct scratch_copies {
	/* Set by the caller, and borrowed. */
	const struct storage_context *storage;
	const struct path_info *destination;
	void (*progress)(void *context); /* called for each path that the search examines */
	void *context;

	struct scratch_links links;
	struct record record; /* of a destination that is on scratch, or has links to it */
	struct {
		struct scratch_copies_file *items;
		size_t count, capacity;
	} files;
};

/* Reads the links and the record. */
bool scratch_copies_open(struct scratch_copies *copies, struct error *err);
/* The path in the project of what lies at `resolved` on scratch; NULL if it has none. */
const char *scratch_copies_project_path(const struct scratch_copies *copies, const char *resolved);
/* Adds a file to look for, unless it is ccsync's own or the record shows that it is synced. */
void scratch_copies_add(struct scratch_copies *copies, const char *resolved,
	const struct listing_entry *entry, uint32_t row);
/* Sorts the files and sets their `has_copy`. There must be at least one. */
bool scratch_copies_search(struct scratch_copies *copies, struct error *err);
/* True if the destination exists and is not on scratch. */
bool scratch_copies_destination_is_safe(const struct scratch_copies *copies);
void scratch_copies_free(struct scratch_copies *copies);
