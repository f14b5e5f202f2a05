/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_shell = {.name = "shell", .operands = "", .summary = "", .description = ""};
