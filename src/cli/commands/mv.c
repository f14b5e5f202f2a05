/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_mv = {.name = "mv", .operands = "", .summary = "", .description = ""};
