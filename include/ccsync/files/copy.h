/*
 * One-off copies by scp's rules, between any two machines: links are followed, and what is there
 * is replaced. Unlike scp's, a copy is atomic for each file, resumes, and skips equal content.
 */
#pragma once

#include "ccsync/files/copy/report.h"
#include "ccsync/files/location.h"

struct copy_request {
	const struct location *sources;
	size_t source_count;
	struct location target; /* it may not share a remote with a source */
	/* Or NULL: the remote of those sources that are in the target's account, and its home. */
	const struct remote *same_account;
	const char *home;
	bool recursive;
	bool preserve;  /* modes and times */
	bool read_back; /* verify uploads over SFTP, and trust no remembered hash */
	bool globs;     /* remote sources are patterns */
	uint64_t rate;  /* bytes a second on the link; 0: no limit */
	/* Or NULL. It sees each path from the folder that holds the source, or its first wildcard.
	 */
	const struct filter *filter;
	/* If set, a project's folder that holds `target`; what is replaced goes to its trash. */
	const char *project;
	struct meter meter;
	struct location_check check; /* may be empty */
};

/* Fills in the report even when paths fail; false means the copy as a whole did. */
bool copy_run(const struct copy_request *request, struct copy_report *report, struct error *err);
