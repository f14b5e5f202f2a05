/* `init`: tying a folder to a destination, or adopting settings that came with it. */
#pragma once

#include "ccsync/storage/path_info.h"

/* Each is NULL unless it was given. */
struct init_request {
	const char *host, *remote, *group, *name, *path, *site;
	/* Lets the user choose among several groups, or returns false. NULL if nobody can. */
	bool (*ask_group)(const struct strlist *groups, size_t *chosen);
};

struct init_report {
	char *root;
	struct destination destination;
	struct path_info info; /* of the destination */
};

/* Warns of what is unusual about the destination. Writes nothing here unless it succeeds. */
bool init_run(struct init_report *report, const struct init_request *request, struct error *err);
void init_report_free(struct init_report *report);

struct init_adoption {
	struct project project;
	struct strlist hooks; /* their paths from the root */
	bool adopted;         /* false if it was trusted already */
};

/* Reads and then trusts the nearest .ccsync. Free the result even after a failure. */
bool init_adopt(struct init_adoption *adoption, struct error *err);
void init_adoption_free(struct init_adoption *adoption);
