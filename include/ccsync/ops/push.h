/* A push, with the checks on where it writes. The caller frees each result. */
#pragma once

#include "ccsync/ops/session.h"
#include "ccsync/ops/sync_result.h"

/*
 * Waits for the lock that a push holds while it runs, and a submission until its job is recorded,
 * so that no push comes between the two. Closing `*lock` releases it.
 */
bool push_take_turn(const struct session *session, int *lock, struct error *err);
/* Progress goes to `options->meter`. Returns `result->ok`. */
bool push_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result);
/*
 * After a push of more than `options->only`, renews what is known of the destination's storage and
 * clears old snapshots, if either is due. It may ask the cluster, so call it once the result has
 * been shown.
 */
void push_recheck_storage(const struct session *session, const struct sync_options *options,
	const struct sync_result *result);

/* What a push would do, and what it would mean for jobs. Changes no file of the project. */
bool push_dry_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result);
/* The same for the files alone, with no question to Slurm. Neither makes storage checks. */
bool push_preview(const struct session *session, const struct sync_options *options,
	struct sync_result *result);
