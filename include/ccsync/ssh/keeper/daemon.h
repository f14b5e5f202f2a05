/* The entry point of the processes that ccsync starts for a login. */
#pragma once

#include <stdbool.h>

/* True if this process was started as a keeper or as ssh's askpass, and has done that work. */
bool daemon_run_if_asked(int argc, char **argv, int *status);
