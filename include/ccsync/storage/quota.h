/* How much room there is at a path: on its disk, and by the site's quota report. */
#pragma once

#include "ccsync/storage/path_info.h"

enum { QUOTA_NAME_MAX = 128 };

struct quota_usage {
	uint64_t used, limit; /* `limit` is 0 if it is not known */
	uint64_t rounding;    /* how far rounding may have moved the figures */
};

struct quota {
	char label[QUOTA_NAME_MAX]; /* "/project (project def-prof)" */
	char owner[QUOTA_NAME_MAX]; /* a user or a group */
	enum layout_area area;
	struct quota_usage bytes, files;
};

/* Reads one row of the Alliance's diskusage_report, in any of its shapes. */
bool quota_parse_row(const char *line, struct quota *row);

struct quota_report {
	struct quota disk, site;
	struct quota personal; /* what the user's personal group may hold in project space */
};

/* What cannot be found out stays unknown: only a broken link is an error. */
bool quota_measure(struct quota_report *quotas, struct remote *remote, const struct path_info *info,
	struct error *err);

/* False only if `more` is sure not to fit. */
bool quota_fits(const struct quota_usage *usage, uint64_t more);
/* The part of the limit that is used; 0 if it is not known. */
double quota_share(const struct quota_usage *usage);
/* The larger of its two shares. */
double quota_fullness(const struct quota *quota);
/* "LABEL holds 479 GB of 1.0 TB and 497000 of 500000 files". The caller frees it. */
char *quota_text(const struct quota *quota);
