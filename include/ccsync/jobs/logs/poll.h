/* One look at the jobs of a pull-logs. collect.c decides when the next is due. */
#pragma once

#include "ccsync/jobs/logs/tail.h"
#include "ccsync/jobs/logs/wait.h"

enum errand_stage { ERRAND_OPEN, ERRAND_REPORTED, ERRAND_DONE };

struct errand {
	enum errand_stage stage;
	struct job_report report;
	char said[2 * TASK_TEXT_MAX]; /* the last state that the user was told of */
};

struct collection {
	struct cluster *cluster;
	const struct collect_options *options;
	struct log_folder shelf;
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
bool pass_run(struct collection *collection, struct error *err);
