/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_connect = {.name = "connect", .operands = "", .summary = "", .description = ""};
