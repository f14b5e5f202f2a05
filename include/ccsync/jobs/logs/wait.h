/* pull-logs on one remote: fetching, waiting, following and hooks. */
#pragma once

#include "ccsync/jobs/logs/report.h"
#include "ccsync/transfer/transfer.h"

struct collect_options {
	const struct job_ids *ids; /* none: the project's jobs whose logs are not complete here */
	bool wait, follow;
	const char *folder, *hook; /* or NULL */
	struct meter meter;
	void (*show_text)(const void *bytes, size_t n); /* for `follow` */
	/* Each is called once for a job: when its logs are here, and when its hooks have run. */
	void (*arrived)(void *context, const struct job_report *report);
	void (*finished)(void *context, const struct job_report *report);
	void *context;
};

/* Fails if the run as a whole does. What went wrong with one job is in its report. */
bool collect_run(struct cluster *cluster, const struct collect_options *options, struct error *err);
