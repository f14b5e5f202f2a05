/* `push --watch`: a push, and another whenever the project changes. */
#pragma once

#include "ccsync/cli/session.h"

/* Runs until it is interrupted or cannot go on, and returns the exit status. */
int watch_push(struct session *session, const struct sync_options *options);
