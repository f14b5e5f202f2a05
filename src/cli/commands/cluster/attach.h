/* What `run` and `shell` share. */
#pragma once

#include "cli/command.h"

/* The row for --job in a command's options. */
#define ATTACH_JOB_OPTION                                                                          \
	{                                                                                          \
		"job", 'j', "ID", "work inside this running job, on its first node", ARGUMENT_JOB  \
	}

/* Runs `argv`, or the login shell for NULL, in the destination. Returns the exit status. */
int attach_command(const struct invocation *call, const char *const *argv);
