/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_diff = {.name = "diff", .operands = "", .summary = "", .description = ""};
