/* Cancelling jobs. It does not wait for the ledger's lock. */
#pragma once

#include "ccsync/jobs/cluster.h"

enum cancel_result { CANCEL_SENT, CANCEL_ENDED, CANCEL_UNKNOWN };

/*
 * Cancels those of `ids` that have not ended. If there are none, it puts the project's unfinished
 * jobs there. An id that is a task's own number is changed to that
 * task's id in its array. `*results` has one for each id; free it even after a failure.
 */
bool cancel_run(struct cluster *cluster, struct job_ids *ids, enum cancel_result **results,
	struct error *err);

/* Adds the default remote, and each other one on which the ledger has an unfinished job. */
void cancel_choose_remotes(const struct project *project, struct strlist *names);
