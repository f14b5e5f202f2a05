/* `doctor`: a checklist for one destination. */
#pragma once

#include "ccsync/storage/path_info.h"

enum check_result { CHECK_OK, CHECK_SKIPPED, CHECK_WARNING, CHECK_FAILED };

struct check {
	const char *name;
	enum check_result result;
	char *finding;
	char *next; /* NULL if there is nothing to do */
};

struct checklist {
	struct check *items;
	size_t count, capacity;
	bool no_login;
};

/* Connects by itself, since the login is the first check. `fix` repairs the group and setgid. */
void doctor_run(struct checklist *list, const struct project *project,
	const struct destination *destination, bool fix);
void checklist_free(struct checklist *list);

/* `next` may be NULL. */
PRINTF_LIKE(5, 6)
void checklist_add(struct checklist *list, const char *name, enum check_result result,
	const char *next, const char *format, ...);

/* The check "group". Fails only if the cluster cannot be asked. */
bool doctor_check_group(struct checklist *list, struct remote *remote, const struct path_info *seen,
	bool fix, struct error *err);
