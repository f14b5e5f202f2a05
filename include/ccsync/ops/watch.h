/* `push --watch`: a push, and another whenever the project changes. */
#pragma once

#include "ccsync/ops/push.h"

/* Every function must be set. What it is given is only lent. */
struct watch_listener {
	/* A push begins. Returns where its progress goes. */
	struct meter (*started)(void *context);
	/* It has ended. `result` is NULL if the changed paths needed nothing, or still wait for
	 * jobs. */
	void (*ended)(void *context, const struct sync_result *result);
	/* The checks that follow a result are done too, and the connection is free. */
	void (*idle)(void *context, const struct sync_result *result);
	/* The project cannot be watched or scanned. */
	void (*failed)(void *context, const struct error *err);
	void *context;
};

/*
 * Runs until it cannot go on. Returns the kind of the error, which the listener has been given.
 * If the settings come to give another destination for `remote`, which is NULL for the default, the
 * session is replaced by one for that.
 */
enum error_kind watch_run(struct session *session, const char *remote,
	const struct sync_options *options, const struct watch_listener *listener);
