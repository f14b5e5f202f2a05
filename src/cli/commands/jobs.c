/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_jobs = {.name = "jobs", .operands = "", .summary = "", .description = ""};
