/* Finds and fetches the wanted logs of several jobs, in as few batches as can be. */
#pragma once

#include "ccsync/jobs/logs/folder.h"
#include "ccsync/transfer/meter.h"

struct log_fetch {
	struct cluster *cluster;
	const struct log_folder *folder;
	struct meter meter;
	bool known_only; /* only add to the logs whose paths are known, and look for no others */
	bool named;      /* the user named the jobs, so even their complete logs are looked at */
	bool repeated;   /* this command has fetched these logs before */
	bool grew;       /* result: some copy changed */
};

/* Each log's result is in its fields, and the logs are left sorted by task. Sets each job's `late`,
 * and `fetched` for one that has no more to come. */
bool log_fetch_run(struct log_fetch *fetch, struct job_list *jobs, struct error *err);
