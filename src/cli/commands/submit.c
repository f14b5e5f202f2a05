/* Not written yet. */
#include "ccsync/cli/command.h"

const struct command command_submit = {.name = "submit", .operands = "", .summary = "", .description = ""};
