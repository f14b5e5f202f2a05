/* `scratch`: what is there, and what a purge would cost. It reads no file on scratch. */
#pragma once

#include "ccsync/storage/path_info.h"

enum { SCRATCH_LIMIT_DEFAULT = 2000000, SCRATCH_LIMIT_MAX = LISTING_ENTRIES_MAX };

struct scratch_total {
	uint64_t files, bytes;
};

/* One folder or file at the top of what was scanned. Times are in seconds. */
struct scratch_row {
	char *path; /* absolute and resolved */
	char *shown;
	bool folder;
	struct scratch_total all, at_risk;
	struct scratch_total no_copy; /* at risk, and with no copy in the project */
	int64_t oldest_use, newest_use;
	int64_t deadline; /* the earliest of the files at risk */
	char *rescue;     /* a command, if something has no copy */
};

struct scratch_report {
	struct path_info destination;
	struct strlist folders; /* what was scanned, as shown */
	struct {
		struct scratch_row *items; /* the most urgent first, then the largest */
		size_t count, capacity;
	} rows;
	struct scratch_total all, at_risk, no_copy; /* of all the rows */
	uint64_t entries, unreadable;
	bool limit_reached;
	bool has_list;  /* the site's purge list was read */
	bool estimated; /* the rule goes by a time that SFTP does not give */
};

struct scratch_request {
	const char *folder; /* absolute, or relative to the scratch folder; NULL for all of it */
	size_t limit;       /* of entries to examine */
	void (*progress)(void *context, uint64_t entries);
	void *context;
};

bool scratch_scan(struct scratch_report *report, const struct storage_context *storage,
	const struct scratch_request *request, struct error *err);
void scratch_report_free(struct scratch_report *report);

void scratch_total_add(struct scratch_total *sum, struct scratch_total more);
