/* What a destination turned out to be, kept in the project so that a push need not ask. */
#pragma once

#include "ccsync/project/survey.h"

struct verdict {
	char *resolved; /* NULL if nothing is known */
	char *site;
	enum area area;
	int64_t taken; /* in seconds */
};

/* Leaves it empty if there is none, or if it is that of another account or path. */
void verdict_load(struct verdict *verdict, const char *root, const struct destination *destination);
void verdict_keep(const struct survey *survey, const char *resolved, const char *root,
	const struct destination *destination);
void verdict_free(struct verdict *verdict);
