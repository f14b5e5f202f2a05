/* What `run` and `shell` share. */
#pragma once

#include "cli/command.h"

/* Runs `argv`, or the login shell for NULL, in the destination. Returns the exit status. */
int attach_command(const struct invocation *call, const char *const *argv);
