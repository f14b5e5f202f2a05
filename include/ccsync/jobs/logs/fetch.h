/* Finds and fetches the wanted logs of several jobs, in as few batches as can be. */
#pragma once

#include "ccsync/jobs/logs/discover.h"
#include "ccsync/jobs/logs/folder.h"
#include "ccsync/transfer/transfer.h"

struct gathering {
	struct cluster *cluster;
	const struct log_folder *shelf;
	struct meter meter;
	bool glance; /* between two questions to Slurm: only add to the logs that are known */
	bool again;  /* this command has looked at these logs before */
	bool grew;   /* result: some copy changed */
	struct rivals rivals; /* for gather_run itself */
};

/* What befell each log is in its fields. Sets `fetched` for a job that has no more to come. */
bool gather_run(struct gathering *gathering, struct jobs *jobs, struct error *err);
