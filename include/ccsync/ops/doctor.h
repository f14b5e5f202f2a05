/* `doctor`: a checklist for one destination. */
#pragma once

#include "ccsync/config/project.h"

enum doctor_result { DOCTOR_OK, DOCTOR_SKIPPED, DOCTOR_WARNING, DOCTOR_FAILED };

struct doctor_check {
	const char *name;
	enum doctor_result result;
	char *finding;
	char *next; /* NULL if there is nothing to do */
};

struct doctor_report {
	struct doctor_check *items;
	size_t count, capacity;
	bool failed;   /* some check did */
	bool no_login; /* the connection could not be made, or broke */
};

/* Connects by itself, since the login is the first check. `fix` repairs the group and setgid. */
void doctor_run(struct doctor_report *report, const struct project *project,
	const struct destination *destination, bool fix);
void doctor_report_free(struct doctor_report *report);
