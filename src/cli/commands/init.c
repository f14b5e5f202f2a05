/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_init = {.name = "init", .operands = "", .summary = "", .description = ""};
