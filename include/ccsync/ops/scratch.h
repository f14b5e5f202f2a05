/* `scratch`: what is there, and what a purge would cost. It reads no file on scratch. */
#pragma once

#include "ccsync/storage/path_info.h"
#include "ccsync/sync/state/record.h"

enum { SCRATCH_LIMIT_DEFAULT = 2000000, SCRATCH_LIMIT_MAX = LISTING_ENTRIES_MAX };

struct tally {
	uint64_t files, bytes;
};

/* One folder or file at the top of what was scanned. Times are in seconds. */
struct scratch_row {
	char *path; /* absolute and resolved */
	char *shown;
	bool folder;
	struct tally all, at_risk;
	struct tally unsaved; /* at risk, and with no copy in the project */
	int64_t oldest_use, newest_use;
	int64_t deadline; /* the earliest of the files at risk */
	char *rescue;     /* a command, if something is unsaved */
};

/* A file at risk that may have no copy. */
struct scratch_file {
	uint64_t likeness; /* scratch_likeness */
	uint64_t size;
	uint32_t row;
	bool saved;
};

struct scratch_report {
	struct path_info destination;
	struct strlist folders; /* what was scanned, as shown */
	struct {
		struct scratch_row *items; /* the most urgent first, then the largest */
		size_t count, capacity;
	} rows;
	struct {
		struct scratch_file *items;
		size_t count, capacity;
	} risks;
	struct record record; /* of a destination on scratch */
	uint64_t entries, unreadable;
	bool cut_short; /* the limit was reached */
	bool has_list;  /* the site's purge list was read */
	bool estimated; /* the rule goes by a time that SFTP does not give */
};

struct scratch_request {
	const char *folder; /* absolute, or relative to the scratch folder; NULL for all of it */
	size_t limit;       /* of entries to examine */
	void (*progress)(void *context, uint64_t entries);
	void *context;
};

bool scratch_scan(struct scratch_report *report, const struct storage *storage,
	const struct scratch_request *request, struct error *err);
void scratch_report_free(struct scratch_report *report);

/* The last step of scratch_scan: looks for copies, and fills in `unsaved` and `rescue`. */
bool scratch_find_copies(struct scratch_report *report, const struct storage *storage,
	const struct scratch_request *request, struct error *err);
/* Reads `report->record`, if the destination is on scratch. */
bool scratch_load_record(
	struct scratch_report *report, const struct storage *storage, struct error *err);
/* True if the file at `resolved` is as last synced, and the project at `root` still has it. */
bool scratch_is_synced(const struct scratch_report *report, const char *root, const char *resolved,
	const struct stamp *stamp);
/* Equal for files with the same name, size and mtime. A rescued file keeps its likeness. */
uint64_t scratch_likeness(const struct entry *entry);
void tally_add(struct tally *sum, struct tally more);
