/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_run = {.name = "run", .operands = "", .summary = "", .description = ""};
