/* A `pull` that names nothing, in a project with no `results`. */
#pragma once

#include "ccsync/ops/session.h"

/*
 * Lists what only the cluster has, and asks on a terminal. Adds the files to `agreed` if they are
 * to be pulled. Returns the exit status.
 */
int pull_offer(
	const struct session *session, const struct sync_options *options, struct strlist *agreed);
