/* The background process that fetches the logs of a project's jobs when they end. */
#pragma once

#include <stdbool.h>

/* For main: true if this process was started as a follower, and has done that work. */
bool follower_run_if_asked(int argc, char **argv, int *status);
