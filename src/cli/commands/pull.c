/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_pull = {.name = "pull", .operands = "", .summary = "", .description = ""};
