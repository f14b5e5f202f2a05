/* What the follower has left to do on one remote, going by the ledger alone. */
#pragma once

#include "ccsync/jobs/ledger.h"

struct awaited {
	size_t jobs;   /* of which Slurm is to be asked; none is held, or can never start */
	int64_t since; /* when the oldest of those was first seen */
	struct job_ids fetched; /* the follower has their logs, and their results or hook are due */
};

bool awaited_load(struct awaited *awaited, const struct ledger *ledger, struct error *err);
void awaited_free(struct awaited *awaited);

/* True if its logs are here, and its results or a hook that has not failed to start are due. */
bool awaited_has_steps(const struct job *job);
/* True if it has yet to end, and none of its tasks will start unless somebody sees to it. */
bool awaited_is_stalled(const struct job *job);
