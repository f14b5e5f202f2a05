/* Adding up sizes and files, as du does, on any machine. */
#pragma once

#include "ccsync/files/location.h"

struct usage_total {
	uint64_t bytes;
	uint64_t files;   /* links and special files too */
	uint64_t folders; /* the folder itself too */
};

struct usage_row {
	char *path;     /* as typed, or below what was typed */
	unsigned depth; /* 0 for what was typed or matched */
	bool folder;
	struct usage_total total;
};

struct usage {
	/* Set by the caller. */
	unsigned depth; /* how many levels of folders get rows of their own */
	void (*progress)(void *context, uint64_t entries);
	void *context;

	struct {
		struct usage_row *items; /* the smallest first, so a folder follows what it holds */
		size_t count, capacity;
	} rows;
	uint64_t unreadable;
	struct error first_unreadable;
};

/*
 * Measures a typed path, or each match of a pattern. A link is followed only if it was typed. A
 * file with several names counts once, where the tree shows inodes. What cannot be read is counted
 * in `unreadable`, and fails nothing.
 */
bool usage_measure(struct usage *usage, const struct location *typed, struct error *err);
void usage_free(struct usage *usage);
