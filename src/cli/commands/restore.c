/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_restore = {.name = "restore", .operands = "", .summary = "", .description = ""};
