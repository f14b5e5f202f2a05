/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_pull_logs = {.name = "pull-logs", .operands = "", .summary = "", .description = ""};
