/* Listing, as ls does, on any machine. */
#pragma once

#include "ccsync/files/location.h"

/* Adds the entries of a folder by name, sorted. Links stay links. One round trip. */
bool list_entries(const struct location *folder, struct listing *entries, struct error *err);

struct list_options {
	bool all;    /* include names that start with a dot */
	bool itself; /* a folder stands for itself, not for what it holds */
};

/*
 * Fills an empty listing with what a typed path or pattern stands for. Sets `inside` if that is the
 * entries of a folder, by name; otherwise the paths are whole.
 */
bool list_operand(const struct location *place, struct list_options options,
	struct listing *listing, bool *inside, struct error *err);
