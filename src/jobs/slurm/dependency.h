/* A job's dependencies as squeue prints them: "afterok:12(unfulfilled),afterany:13_*(failed)". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * The list with each job's number replaced. One that becomes 0 is left out, and so is a condition
 * that loses all its jobs. The caller frees it.
 */
char *dependency_renumber(const char *list,
	uint32_t (*renumber)(const void *context, uint32_t number), const void *context);

/* True if they cannot be met as long as the jobs for which `never_starts` is true wait.
 * `list` is NULL if there are none. */
bool dependency_is_blocked(const char *list,
	bool (*never_starts)(const void *context, uint32_t number), const void *context);
