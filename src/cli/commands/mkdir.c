/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_mkdir = {.name = "mkdir", .operands = "", .summary = "", .description = ""};
