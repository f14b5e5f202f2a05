/* As much of sbatch's options as ccsync must understand. Nothing here does I/O. */
#pragma once

#include "ccsync/base/strlist.h"

/* The strings borrow from the words, and are NULL for an option that was not given. */
struct sbatch_options {
	const char *output, *error, *name, *chdir, *array, *comment, *wrap, *open_mode, *clusters;
	bool hold, wait;
	bool submits_nothing; /* --test-only, --version or --usage */
};

/* True if the word after `option` is its value. */
bool sbatch_takes_value(const char *option);

/*
 * Reads the options from word number `first` on, over what `options` holds, and returns the number
 * of the word after them. Only the first component of a heterogeneous job counts.
 */
size_t sbatch_parse(struct sbatch_options *options, const struct strlist *words, size_t first);

/* The patterns of the job's logs: `*err` is "" if both streams go to one file. */
void sbatch_streams(
	const struct sbatch_options *options, bool array, const char **out, const char **err);
