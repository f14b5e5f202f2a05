/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_status = {.name = "status", .operands = "", .summary = "", .description = ""};
