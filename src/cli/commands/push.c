/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_push = {.name = "push", .operands = "", .summary = "", .description = ""};
