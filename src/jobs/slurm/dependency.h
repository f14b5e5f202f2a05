/* A job's dependencies as squeue prints them: "afterok:12(unfulfilled),afterany:13_*(failed)". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* True if they cannot be met as long as the jobs for which `never_starts` is true wait. */
bool dependency_is_blocked(const char *list,
	bool (*never_starts)(const void *context, uint32_t number), const void *context);
