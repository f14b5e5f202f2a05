/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_cancel = {.name = "cancel", .operands = "", .summary = "", .description = ""};
