/* `pull --watch`: a pull again and again, and less often while nothing changes. */
#pragma once

#include "ccsync/ops/pull.h"
#include "ccsync/ops/watch.h"

/*
 * Runs until it cannot go on. Returns the kind of the error, which the listener has been given.
 * Paths that are missing on the cluster are waited for. The listener gets no result that only
 * repeats the last.
 */
enum error_kind pull_watch_run(const struct session *session, const struct sync_options *options,
	const struct watch_listener *listener);
