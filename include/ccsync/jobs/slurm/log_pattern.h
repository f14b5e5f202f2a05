/* Slurm's file name patterns, such as logs/%x-%j.out. Nothing here does I/O. */
#pragma once

#include "ccsync/jobs/slurm/task.h"

/* What is not known is 0, TASK_ANY or NULL. */
struct pattern_values {
	uint32_t number; /* %A */
	uint32_t raw;    /* %j */
	uint32_t index;  /* %a, if `array` */
	uint32_t restarts;
	bool array;
	const char *name, *user, *host;
};

/* The name that Slurm makes of it, or NULL if that takes a value which is not known. */
char *pattern_expand(const char *pattern, const struct pattern_values *values);

/* A glob with wildcards for what is not known, and for what differs between Slurm's versions. */
char *pattern_glob(const char *pattern, const struct pattern_values *values);

/* A glob that matches this very text. */
char *pattern_literal_glob(const char *text);

enum pattern_field {
	PATTERN_ARRAY_ID = 1 << 0, /* %A: the id of the whole job */
	PATTERN_INDEX = 1 << 1,    /* %a */
	PATTERN_JOB_ID = 1 << 2,   /* %j or %J: in an array, the task's own id */
	PATTERN_HOST = 1 << 3,     /* %N */
	PATTERN_PER_TASK = PATTERN_INDEX | PATTERN_JOB_ID,
};

/* True if the pattern has any of these fields. */
bool pattern_has(const char *pattern, unsigned fields);
/* What Slurm uses when no --output is given. */
const char *pattern_default(bool array);
/* True if no other job's log can have the same name. */
bool pattern_is_unique(const char *pattern);
