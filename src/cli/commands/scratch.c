/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_scratch = {.name = "scratch", .operands = "", .summary = "", .description = ""};
