/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_ls = {.name = "ls", .operands = "", .summary = "", .description = ""};
