/* `pull --watch`: a pull again and again, and less often while nothing changes. */
#pragma once

#include "ccsync/ops/pull.h"

/* Both functions must be set. What they are given is only lent. */
struct pull_watch_listener {
	/* A pull begins. Returns where its progress goes. */
	struct meter (*started)(void *context);
	/* It has ended. `result` is NULL if it has nothing to say that the last one did not. */
	void (*ended)(void *context, const struct sync_result *result);
	void *context;
};

/*
 * Runs until it cannot go on. Returns the kind of the error, which the listener has been given.
 * Paths that are missing on the cluster are waited for.
 */
enum error_kind pull_watch_run(const struct session *session, const struct sync_options *options,
	const struct pull_watch_listener *listener);
