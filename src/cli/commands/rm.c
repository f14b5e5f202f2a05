/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_rm = {.name = "rm", .operands = "", .summary = "", .description = ""};
