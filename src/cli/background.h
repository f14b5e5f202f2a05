/* What every command does for the follower: it tells its news, and starts it or wakes it. */
#pragma once

#include "cli/command.h"

/* Runs the command, with that before and after it. Returns its exit status. */
int background_run_command(const struct invocation *call);
