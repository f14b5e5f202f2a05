/* pull-logs on one remote: fetching, waiting, following and hooks. */
#pragma once

#include "ccsync/jobs/report.h"
#include "ccsync/jobs/tail.h"
#include "ccsync/sync/transfer.h"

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

/* ---- Shared by collect.c, which keeps the time, and pass.c, which does the work. ---- */

enum errand_stage { ERRAND_OPEN, ERRAND_REPORTED, ERRAND_DONE };

struct errand {
	enum errand_stage stage;
	struct job_report report;
	char said[2 * TASK_TEXT_MAX]; /* the last state that the user was told of */
};

struct collection {
	struct cluster *cluster;
	const struct collect_options *options;
	struct shelf shelf;
	struct tail tail;
	struct {
		struct errand *items;
		size_t count, capacity;
	} errands;
	bool begun;  /* a pass has succeeded */
	bool glance; /* the next pass does not ask Slurm */
	bool grew;   /* the last pass found new text */
	bool silent; /* Slurm did not answer the last time */
};

/* Looks at each open errand once, and reports on those that need no more. Safe to repeat. */
bool collect_pass(struct collection *collection, struct error *err);
