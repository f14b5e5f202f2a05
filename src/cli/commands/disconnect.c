/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_disconnect = {.name = "disconnect", .operands = "", .summary = "", .description = ""};
