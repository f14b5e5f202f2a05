/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_cp = {.name = "cp", .operands = "", .summary = "", .description = ""};
